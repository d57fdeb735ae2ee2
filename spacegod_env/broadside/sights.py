"""Fire control: the few hulls that a ship's mounts choose among, and the cones within which they bear."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import Mounts
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.flight.state import Body

MARK = 0  # the first of the hulls in the sights
DISPERSION = 0.0012  # rad; a hull of this angular radius is missed half the time for its size alone
LAG = 0.2  # s by which a gun trails a crossing target


@pytree
class Sights:
    """(hulls, slots, envs): the captain's mark, and then the nearest foes."""

    slot: Array
    direction: Vec3  # own frame
    distance: Array  # m; infinite where there is no hull
    size: Array  # share of its shots that a perfect gun would land on a hull of that size
    slip: Array  # by how many of that hull's radii a gun trails it

    def toward(self, place: int) -> Vec3:
        return Vec3(self.direction.x[place], self.direction.y[place], self.direction.z[place])


def take_sights(slot: Array, body: Body, axes: Axes, radius: Array) -> Sights:
    offset = fenced(lambda: from_slot(body.position, slot) - body.position)()
    distance = fenced(Vec3.length)(offset)

    velocity, size = fenced(from_slot)((body.velocity, radius), slot)

    def sighted() -> Sights:
        direction = offset * (1 / distance)
        return Sights(
            slot=slot,
            direction=axes.to_own(direction),
            distance=jnp.where(slot == NOBODY, jnp.inf, distance),
            size=size**2 / (size**2 + (DISPERSION * distance) ** 2),
            slip=(velocity - body.velocity).across(direction).length() * LAG / size,
        )

    return fenced(sighted)()


def bears(mounts: Mounts, direction: Vec3) -> Array:
    """(rows, slots, envs): whose cones hold a unit `direction` in the hull's own frame."""
    return mounts.vectors("axis").dot(direction) >= mounts.cone


def lay(mounts: Mounts, able: Array, reach: Array, sights: Sights) -> Array:
    """Each mount takes the first hull in the sights that it bears on and can reach, or -1."""
    choice = jnp.int32(-1)
    for place in reversed(range(len(sights.slot))):
        choice = jnp.where(bears(mounts, sights.toward(place)) & (sights.distance[place] <= reach), place, choice)
    return jnp.where(able, choice, -1)


def chosen(values: Array, choice: Array) -> Array:
    """From (hulls, slots, envs), each mount's."""
    value = jnp.broadcast_to(values[MARK], choice.shape)
    for place in range(1, len(values)):
        value = select(choice == place, values[place], value)
    return value
