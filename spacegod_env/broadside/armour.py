"""Where a shot strikes a hull, and what its plating makes of the slant there.

To a shot, a hull is a spheroid of its length and beam. Squeezed along the keel it is a sphere, on which the point
of impact has a closed form.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.shields import of_patch, onto_patches, patch_at
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.sides import from_slot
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
    shots: Array | float = 1.0  # that make up each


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
    # Each gather has a stage of its own, since arithmetic that shares a loop with one is not vectorised.
    hull = fenced(from_slot)(hulls, blows.victim)
    line = fenced(Axes(hull.forward, hull.right, hull.forward.cross(hull.right)).to_own)(blows.heading)
    squeezed = replace(line, x=line.x * hull.slenderness)
    squeezed = squeezed * fenced(lambda: 1 / squeezed.length())()
    point = point_of_impact(squeezed, aim_point(squeezed, blows.victim, fields, focused, dice))
    square = 1 - hull.angling * (1 - squareness(line, point, hull.slenderness))
    patch, piercing = fenced(
        lambda: (patch_at(point), through_the_plate(blows.damage, hull.armour * blows.shots, square))
    )()
    return Pounding(*(onto_patches(each, patch, blows.victim, slots) for each in (blows.damage, piercing))), point


def aim_point(line: Vec3, victim: Array, fields: Array, focused: Array, dice: Dice) -> Vec3:
    """Gunners who focus go for the weakest patch that they can see."""
    parts = line.x, line.y, line.z
    facing = fenced(lambda: [of_patch(fields, 2 * axis + (along > 0), victim) for axis, along in enumerate(parts)])()
    x, y, z = (
        field + jnp.where(jnp.abs(along) < IN_VIEW, jnp.inf, -SQUARE_ON * jnp.abs(along))
        for field, along in zip(facing, parts, strict=True)
    )
    weakest = fenced(lambda: jnp.where((x < y) & (x < z), 0, jnp.where(y <= z, 1, 2)))()
    pole = Vec3(*(jnp.where(weakest == axis, -REACH * jnp.sign(along), 0.0) for axis, along in enumerate(parts)))
    fall = dice.jitters("fall of shot", (len(victim), 1, 1))
    return fenced(select)(focused, pole + fall * SCATTER["focused"], fall * SCATTER["spread"])


def point_of_impact(line: Vec3, aim: Vec3) -> Vec3:
    """Where a shot along a unit `line`, through `aim`, meets the unit sphere."""
    along = aim.dot(line)
    depth = fenced(lambda: along + jnp.sqrt(jnp.maximum(1 - aim.dot(aim) + along**2, 0.01)))()
    return aim - line * depth


def squareness(line: Vec3, point: Vec3, slenderness: Array) -> Array:
    """The cosine between a shot and the real hull's normal at a point of the sphere."""
    normal = Vec3(point.x * slenderness, point.y, point.z)
    return jnp.abs(line.dot(normal)) / jnp.sqrt(line.dot(line) * normal.dot(normal) + 1e-12)


def through_the_plate(damage: Array, armour: Array, square: Array) -> Array:
    thickness = armour / jnp.maximum(square, 1 / THICKEST)
    return jnp.maximum(damage - thickness, LEAST * damage) * (1 - GLANCING * (1 - square))
