"""Command ships: the hulls within reach of one fight better for it, and worse for a while once it is lost."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3

REACH, MORE_REACH = 20_000.0, 0.5  # m with one suite, and the share of that which each further suite adds
RETARGET = 2.0  # s for a gun crew on its own
QUICKER, SLOWER = 0.5, 1.5  # multiples of that, coordinated and in disarray
SURER, CLEARER = 0.08, 0.4  # for each targeting computer, and for each sensor array
DISARRAY, WORSE = 90.0, 0.2  # s, and the share of their accuracy that it costs


@pytree
class Staff:
    suites: Array = tunable("communications suites; with any, it commands", "", 0, 8)
    computers: Array = tunable("targeting computers", "", 0, 8)
    arrays: Array = tunable("sensor arrays", "", 0, 8)


@pytree
class Coordination:
    commander: Array  # (slots, envs) int32 slot, or NOBODY
    disarray: Array  # (slots, envs) s left


def uncommanded(shape: tuple[int, ...]) -> Coordination:
    return Coordination(jnp.full(shape, NOBODY, jnp.int32), jnp.zeros(shape, jnp.float32))


def coordinate(before: Coordination, commanding: Array, position: Vec3, staff: Staff, fleets: Fleets) -> Coordination:
    """Each ship answers to the nearest that is `commanding` and reaches it. To stray out of reach is no shock."""
    reach = jnp.where(commanding, REACH * (1 + MORE_REACH * (staff.suites - 1)), -1.0)

    def within_reach(other: tuple[Vec3, Array]) -> Array:
        offset = other[0] - position
        return jnp.where((other[1] > 0) & (offset.dot(offset) <= other[1] ** 2), offset.dot(offset), jnp.inf)

    (nearest,) = fenced(fleets.sides.friends.nearest)(within_reach, (position, reach))
    commander = jnp.where(commanding, fleets.sides.own, nearest)
    bereft = (before.commander != NOBODY) & ~from_slot(commanding, before.commander)
    disarray = jnp.where(bereft, DISARRAY, jnp.maximum(before.disarray - SECONDS, 0.0))
    return Coordination(commander, jnp.where(commander == NOBODY, disarray, 0.0))


def service(coordination: Coordination, staff: Staff) -> tuple[Array, Array, Array]:
    """What it does for the gunners: their surety, their blur and their time to retarget."""
    led, shaken = coordination.commander != NOBODY, coordination.disarray > 0
    computers, arrays = from_slot((staff.computers, staff.arrays), coordination.commander)
    surety = jnp.where(led, 1 + SURER * computers, jnp.where(shaken, 1 - WORSE, 1.0))
    blur = jnp.where(led, jnp.exp(arrays * jnp.log(1 - CLEARER)), 1.0)
    return surety, blur, RETARGET * jnp.where(led, QUICKER, jnp.where(shaken, SLOWER, 1.0))
