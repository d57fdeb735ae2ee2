"""The lookout's nearest ships, and the mark that a captain is assigned or picks."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.designs import DIVISIONS, Design
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.core.fields import button, strongest
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3

WATCHED = 2  # of the nearest foes, and of the nearest friends
# A foe counts as so many times nearer than it is.
LOYALTY, SHARED, QUARRY, ORDERED = 1.5, 2.0, 2.5, 100.0
CRIPPLED, LANCE, HOT = 1.0, 2.0, 1.5  # the first is added for a hull that is all but gone
BOARDED = 0.25  # and one that has our marines aboard, as further
CAPITAL = 1000.0  # m of length
ANY_DIVISION = -1
FORT, GREAT = 1 << len(DIVISIONS), 2 << len(DIVISIONS)  # bits of a hull's kind, above one for each division


@pytree
class MarkOrder:
    assigned: Array = button("take the mark that doctrine and the fleet's orders assign")
    nearest: Array = button("take the nearest foe")
    next: Array = button("take the next foe in the order of their slots")


@pytree
class Lookout:
    foes: Array  # (WATCHED, slots, envs) int32 slots, nearest first, or NOBODY
    friends: Array
    assigned: Array  # (slots, envs)


def appeal(hull: Array, lance: Array | bool, hot: Array | bool, in_action: Array, fleets: Fleets) -> Array:
    """How much nearer each ship seems to those who choose a mark; 0 rules it out."""
    own = fleets.each(lambda design: design.row["appeal"]) * (1 + CRIPPLED * (1 - hull))
    return jnp.where(in_action, own * jnp.where(lance, LANCE, 1.0) * jnp.where(hot, HOT, 1.0), 0.0)


def assign(mark: Array, shared: Array, division: Array, position: Vec3, appeals: Array, fleets: Fleets) -> Array:
    """`shared` is the mark of each ship's commander, and `division` the one that it has been ordered to attack."""
    kinds = fleets.each(_kind).astype(np.int32)
    quarry = fleets.each(lambda design: {"siege": FORT, "line": 0, "merchant": 0}.get(design.stance, GREAT)).astype(
        np.int32
    )
    ordered = jnp.where(division == ANY_DIVISION, 0, 1 << jnp.maximum(division, 0))
    forts_first = np.where(quarry == FORT, ORDERED**-2, QUARRY**-2).astype(np.float32)

    def seeming(foe: tuple[Array, Vec3, Array, Array]) -> Array:
        slot, where, farness, kind = foe
        weight = jnp.where(slot == mark, LOYALTY**-2, 1.0) * jnp.where(slot == shared, SHARED**-2, 1.0)
        weight *= jnp.where(kind & quarry > 0, forts_first, 1.0) * jnp.where(kind & ordered > 0, ORDERED**-2, 1.0)
        return ((where - position).dot(where - position) + 1.0) * weight * farness

    foes = jnp.asarray(fleets.sides.own), position, fenced(lambda: appeals**-2)(), jnp.asarray(kinds)
    return fenced(fleets.sides.foes.nearest)(seeming, foes)[0]


def pick(mark: Array, order: MarkOrder, lookout: Lookout, in_action: Array, fleets: Fleets) -> Array:
    def further_on(foe: tuple[Array, Array]) -> Array:
        steps = foe[0] - mark
        return jnp.where(foe[1], jnp.where(steps > 0, steps, steps + fleets.sides.slots).astype(jnp.float32), jnp.inf)

    (following,) = fenced(fleets.sides.foes.nearest)(further_on, (jnp.asarray(fleets.sides.own), in_action))
    choice = strongest(order.assigned, order.nearest, order.next)
    return jnp.select([choice == each for each in range(3)], [lookout.assigned, lookout.foes[0], following], mark)


def kept(mark: Array, lookout: Lookout, in_action: Array) -> Array:
    """A ship whose mark is out of the battle takes the assigned one without being asked."""
    return jnp.where((mark != NOBODY) & from_slot(in_action, mark), mark, lookout.assigned)


def _kind(design: Design) -> int:
    return (
        1 << DIVISIONS.index(design.row["division"])
        | FORT * design.fort
        | GREAT * (design.figures["length"] >= CAPITAL)
    )
