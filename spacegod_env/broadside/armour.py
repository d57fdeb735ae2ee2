"""Where a shot strikes a hull, and what its plating makes of the slant there.

To a shot, a hull is a spheroid of its length and beam. Squeezed along the keel it is a sphere, on which the point
of impact has a closed form.
"""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.shields import PATCHES, patch_at
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.sides import from_slot, to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Vec3

THICKEST = 2.5  # multiple of its plate that the most slanted shot crosses
GLANCING = 0.45  # share of a grazing shot that is turned aside
LEAST = 0.15  # share of a shot that no plate stops
REACH = 0.8  # of the way to the hull's outline, at which gunners aim for a patch on its edge
SCATTER = {"focused": 0.25, "spread": 1.1}  # width of the fall of shot, in half-outlines
IN_VIEW = 0.3  # cosine between a pole and the line of fire, below which its patch is too edge-on to aim for
SQUARE_ON = 0.1  # share of a field that gunners will take on, to hit one that faces them


@pytree
class Plating:
    hull: Array = tunable("hull", "points", 1, 1e7)
    armour: Array = tunable("what the plate stops of a shot that strikes it square", "points", 0, 1e4)
    angling: Array = tunable("how much a slant counts; 0 makes every shot square", "", 0, 1)


@pytree
class Profile:
    """A hull, as the shots that reach it find it."""

    forward: Vec3
    right: Vec3
    slenderness: Array  # beam over length
    armour: Array
    angling: Array


@pytree
class Blows:
    """Shots that arrive in this second, (rows, slots, envs) by who fired them."""

    victim: Array
    damage: Array  # points; 0 in a row that has none
    heading: Vec3  # world frame, any length


@pytree
class Pounding:
    """What lands on each patch, (patches, slots, envs)."""

    struck: Array  # points on its field
    piercing: Array  # points that would get through the plate under it, if it had no field

    def __add__(self, other: "Pounding") -> "Pounding":
        return Pounding(self.struck + other.struck, self.piercing + other.piercing)


def land(blows: Blows, hulls: Profile, fields: Array, focused: Array, dice: Dice) -> tuple[Pounding, Vec3]:
    """Also returns where each blow struck. `fields` are the patches' shares, and the rest the shooters'."""
    slots = len(hulls.armour)
    line = fenced(_in_the_victims_frame)(blows, hulls)
    slenderness = fenced(from_slot)(hulls.slenderness, blows.victim)
    squeezed = fenced(lambda: Vec3(line.x * slenderness, line.y, line.z).unit())()
    aim = fenced(aim_point)(squeezed, blows.victim, fields, focused, dice)
    point = fenced(point_of_impact)(squeezed, aim)

    def result() -> tuple[Array, Array]:
        armour, angling = from_slot((hulls.armour, hulls.angling), blows.victim)
        square = 1 - angling * (1 - squareness(line, point, slenderness))
        return patch_at(point), through_the_plate(blows.damage, armour, square)

    patch, piercing = fenced(result)()
    place = patch * slots + jnp.maximum(blows.victim, 0)
    sums = (to_slot(each, place, PATCHES * slots).reshape(PATCHES, slots, -1) for each in (blows.damage, piercing))
    return Pounding(*sums), point


def _in_the_victims_frame(blows: Blows, hulls: Profile) -> Vec3:
    forward, right = from_slot((hulls.forward, hulls.right), blows.victim)
    return Axes(forward, right, forward.cross(right)).to_own(blows.heading)


def aim_point(line: Vec3, victim: Array, fields: Array, focused: Array, dice: Dice) -> Vec3:
    """Gunners who focus go for the weakest patch that they can see."""
    slots, every = fields.shape[1], fields.reshape(-1, fields.shape[-1])
    x, y, z = (
        from_slot(every, (2 * axis + (along > 0)) * slots + jnp.maximum(victim, 0))
        + jnp.where(jnp.abs(along) < IN_VIEW, jnp.inf, -SQUARE_ON * jnp.abs(along))
        for axis, along in enumerate((line.x, line.y, line.z))
    )
    weakest = (x < y) & (x < z), (y <= x) & (y <= z), (z <= x) & (z < y)
    pole = Vec3(
        *(
            jnp.where(each, jnp.where(along > 0, -REACH, REACH), 0.0)
            for each, along in zip(weakest, (line.x, line.y, line.z), strict=True)
        )
    )
    fall = dice.jitters("fall of shot", (len(victim), 1, 1))
    return select(focused, pole + fall * SCATTER["focused"], fall * SCATTER["spread"])


def point_of_impact(line: Vec3, aim: Vec3) -> Vec3:
    """Where a shot along a unit `line`, through `aim`, meets the unit sphere."""
    aside = aim.across(line)
    return aside - line * jnp.sqrt(jnp.maximum(1 - aside.dot(aside), 0.01))


def squareness(line: Vec3, point: Vec3, slenderness: Array) -> Array:
    """The cosine between a shot and the real hull's normal at a point of the sphere."""
    normal = Vec3(point.x * slenderness, point.y, point.z)
    return jnp.abs(line.dot(normal)) / jnp.sqrt(line.dot(line) * normal.dot(normal) + 1e-12)


def through_the_plate(damage: Array, armour: Array, square: Array) -> Array:
    thickness = armour / jnp.maximum(square, 1 / THICKEST)
    return jnp.maximum(damage - thickness, LEAST * damage) * (1 - GLANCING * (1 - square))
