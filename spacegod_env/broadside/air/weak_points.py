"""A craft's fire on a capital: weak points that are open from one side only, and torpedoes on a bare hull."""

from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.air.state import Hulls, Raid
from spacegod_env.broadside.armour import Pounding, squareness, through_the_plate
from spacegod_env.broadside.designs import POLES, Direction
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.hardpoints import on_row, standing
from spacegod_env.broadside.shields import PATCHES, onto_patches, patch_at
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3


@dataclass(frozen=True)
class WeakPoint:
    place: Direction  # on the hull, drawn as a unit sphere
    opening: Direction
    damage: float  # multiple of what gets through the field


WEAK_POINTS = (
    WeakPoint((-0.6, 0.0, 0.8), (-0.6, 0.0, 0.8), 4.0),
    WeakPoint((-1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), 3.0),
    WeakPoint((0.0, 0.0, -1.0), (0.0, 0.0, -1.0), 2.5),
)
REACTOR, ENGINES, EMITTER = range(len(WEAK_POINTS))
OPEN = 0.55  # cosine of the angle off its opening
MOUTH, LEAST_MOUTH = 0.3, 30.0  # its radius: in half-beams, and in m
DOWN = 0.25  # share of a stock field at which a patch no longer turns a torpedo's charge


@pytree
class Vitals:
    weak_points: Array = tunable("how much of its weak points' extra damage counts", "", 0, 10)
    bare_hull: Array = tunable("multiple of a bomber's torpedo where its field is down", "", 1, 100)


def figure(which: Array, name: str) -> Vec3:
    return Vec3(
        *(jnp.asarray(axis)[which] for axis in np.array([getattr(each, name) for each in WEAK_POINTS], np.float32).T)
    )


def place_on(hull: Hulls, which: Array) -> Vec3:
    """From the hull's centre, in its own frame."""
    place = figure(which, "place")
    return Vec3(place.x * hull.half_length, place.y * hull.half_beam, place.z * hull.half_beam)


def squeezed(own: Vec3, hull: Hulls) -> Vec3:
    return Vec3(own.x / hull.half_length, own.y / hull.half_beam, own.z / hull.half_beam)


@fenced
def crossing(position: Vec3, velocity: Vec3, seconds: float, hull: Hulls) -> tuple[Array, Vec3, Vec3]:
    """Whether what has just flown for `seconds` went into the hull; where, on the sphere; and its line, own frame."""
    line = fenced(hull.axes.to_own)(velocity - hull.velocity)
    step = squeezed(line * seconds, hull)
    start = fenced(lambda: squeezed(hull.axes.to_own(position - hull.position), hull) - step)()
    along, length = -start.dot(step), step.dot(step) + 1e-12
    depth = along**2 - length * (start.dot(start) - 1)
    share = (along - jnp.sqrt(jnp.maximum(depth, 0.0))) / length
    # A hull turns while a shot flies, so one can be found a little way inside it.
    return (depth > 0) & (share <= 1) & ((along > 0) | (start.dot(start) < 1)), start + step * share, line


def unhurt(shape: tuple[int, ...]) -> Raid:
    patches = jnp.zeros((PATCHES, *shape), jnp.float32)
    return Raid(Pounding(patches, patches), jnp.zeros((len(WEAK_POINTS), *shape), jnp.float32))


def land(
    raid: Raid, ship: Array, damage: Array, point: Vec3, line: Vec3, hull: Hulls, armour: Array, vitals: Vitals
) -> tuple[Raid, Array]:
    """Shots of `damage`, 0 for a miss, on each craft's `ship`. Also returns what each would put through the plate."""
    slenderness, ships = hull.half_beam / hull.half_length, raid.weak.shape[1]
    square = squareness(line, point, slenderness)
    piercing, weak, heading = through_the_plate(damage, armour, square), [], line.unit()
    for each in WEAK_POINTS:
        off = point - Vec3.full((), *each.place)
        near = replace(off, x=off.x / slenderness).length() < jnp.maximum(MOUTH, LEAST_MOUTH / hull.half_beam)
        within = near & (heading.dot(Vec3.full((), *each.opening)) < -OPEN)
        # An opening has no slant to it.
        inside = through_the_plate(damage, armour, jnp.ones_like(square)) * (1 + (each.damage - 1) * vitals.weak_points)
        weak.append(to_slot(jnp.where(within, inside, 0.0), jnp.broadcast_to(ship, damage.shape), ships))
        piercing = jnp.where(within, inside, piercing)
    sums = (onto_patches(each, patch_at(point), ship, ships) for each in (damage, piercing))
    return Raid(raid.pounding + Pounding(*sums), raid.weak + jnp.stack(weak)), piercing


def within(raid: Raid, through: Array, hardpoints: Array, fleets: Fleets) -> Array:
    """Shares of every hardpoint that the weak points' hits take, given the share that got `through` each patch."""
    groups, poles = fleets.groups, np.array(list(POLES.values()))
    engine = groups["engine"].rows.start + standing(hardpoints, fleets, "engine").argmax(axis=0)
    rows = groups["reactor"].rows.start, engine, groups["emitter"].rows.start + list(POLES).index("dorsal")
    return jnp.asarray(
        sum(
            on_row(jnp.asarray(row), hits * through[(poles @ each.place).argmax()], fleets)
            for row, hits, each in zip(rows, raid.weak, WEAK_POINTS, strict=True)
        )
    )
