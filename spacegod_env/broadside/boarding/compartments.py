"""The plan of a hull: a chain of compartments from bow to stern, and the bridge, which opens only off midships."""

from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike


class Compartment(NamedTuple):
    name: str
    posts: int  # per cent of the crew
    aft_end: float | None  # along the hull, from 1 at the bow to -1 at the stern; None where it meets no plating


PLAN = (
    Compartment("bow", 6, 0.78),
    Compartment("holds", 6, 0.56),
    Compartment("quarters", 22, 0.34),
    Compartment("batteries", 22, 0.12),
    Compartment("midships", 12, -0.24),
    Compartment("barracks", 2, -0.6),
    Compartment("engineering", 18, -1.0),
    Compartment("bridge", 12, None),
)
NAMES = tuple(compartment.name for compartment in PLAN)
BOW, HOLDS, QUARTERS, BATTERIES, MIDSHIPS, BARRACKS, ENGINEERING, BRIDGE = ROOMS = range(len(PLAN))

# The tables are shaped to meet (compartments, slots, envs).
INDEX = np.arange(len(PLAN), dtype=np.int32)[:, None, None]
POSTS = np.array([compartment.posts for compartment in PLAN], np.int32)[:, None, None]
VITAL = np.isin(INDEX, (ENGINEERING, BRIDGE))  # fortified, and together they are the ship

HATCHES = (*pairwise(range(BRIDGE)), (MIDSHIPS, BRIDGE))


def struck(place: ArrayLike) -> Array:
    """The compartment behind the plating at a place along the hull. It is never the bridge."""
    passed = (jnp.less(place, compartment.aft_end or 0.0) for compartment in PLAN[:ENGINEERING])
    return sum(passed, jnp.int32(0))


def _on_the_chain(room: ArrayLike) -> Array:
    return jnp.where(jnp.equal(room, BRIDGE), MIDSHIPS, room)


def hatches_between(start: ArrayLike, end: ArrayLike) -> Array:
    return jnp.abs(_on_the_chain(start) - _on_the_chain(end)) + (jnp.equal(start, BRIDGE) ^ jnp.equal(end, BRIDGE))


def toward(start: ArrayLike, goal: ArrayLike) -> Array:
    """The next compartment on the way, or the goal itself once there."""
    along = jnp.where(jnp.equal(start, BRIDGE), MIDSHIPS, jnp.sign(_on_the_chain(goal) - start) + start)
    return jnp.where(hatches_between(start, goal) <= 1, goal, along)


def nearest(wanted: Array, otherwise: ArrayLike) -> Array:
    """For each compartment, the nearest of those `wanted` (compartments, slots, envs); the foremost among equals."""
    none = len(PLAN) ** 2
    ranks = (jnp.where(wanted[room], hatches_between(INDEX, room) * len(PLAN) + room, none) for room in ROOMS)
    best = reduce(jnp.minimum, ranks)
    return jnp.where(best == none, otherwise, best % len(PLAN))


def moved(people: Array, to: Array) -> Array:
    """Each compartment's people, in the compartment that `to` names: their own or a neighbour."""
    rooms = [jnp.where(to[room] == room, people[room], 0) for room in ROOMS]
    for one, other in HATCHES:
        rooms[other] += jnp.where(to[one] == other, people[one], 0)
        rooms[one] += jnp.where(to[other] == one, people[other], 0)
    return jnp.stack(rooms)


def total(people: Array) -> Array:
    """Over the compartments."""
    summed: Array = reduce(jnp.add, list(people))
    return summed


def shared_out(count: Array, weights: Array, offset: ArrayLike) -> Array:
    """Exactly `count` people in proportion to whole `weights`. `offset`, from 0 to 1, says where the odd ones go."""
    whole = jnp.maximum(total(weights), 1)
    start = jnp.minimum((whole * offset).astype(jnp.int32), whole - 1)
    marks = [(passed * count + start) // whole for passed in accumulate(weights)]
    return jnp.stack([after - before for before, after in pairwise([jnp.zeros_like(marks[0]), *marks])])
