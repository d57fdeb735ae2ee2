"""The marines' role: what the leader of either side sees, and the orders that it may give."""

from collections.abc import Mapping, Sequence
from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.broadside.boarding.compartments import NAMES
from spacegod_env.broadside.boarding.interior import MOST_PEOPLE
from spacegod_env.broadside.boarding.orders import AUTO
from spacegod_env.core.fields import Layout, lever, reading
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Role, Seat, menu, picked

MARINES = Role("marines", version=1, ticks=60)

CHOICES = ("carry on", "auto", "stand", *NAMES)
CARRY_ON = AUTO - 1  # the orders run on from it, as the choices do
SQUAD, WATCH = 50, 100  # marines and crew that read as 1


@pytree
class Command:
    order: Array = lever("carry on, auto, stand, or make for a compartment", menu(len(CHOICES)))


@pytree
class Duty:
    boarding: Array = reading("1 for the boarders' leader, 0 for the defenders'", low=0)
    auto: Array = reading("1 while this side is left to itself", low=0)
    standing: Array = reading("1 while it is ordered to dig in, or to hold its posts", low=0)
    time_left: Array = reading("time until the hull is relieved", "s", scale=300, low=0, high=4)


@pytree
class Forces:
    boarders: Array = reading("boarders aboard", scale=SQUAD, low=0, high=MOST_PEOPLE / SQUAD)
    inbound: Array = reading("boarders still to come", scale=SQUAD, low=0, high=MOST_PEOPLE / SQUAD)
    next_party: Array = reading("time until the next party lands; 0 if none will", "s", scale=30, low=0, high=10)
    marines: Array = reading("the hull's marines", scale=SQUAD, low=0, high=MOST_PEOPLE / SQUAD)
    arming: Array = reading("time until they can move", "s", scale=10, low=0, high=10)
    boarder_training: Array = reading("what a boarder is worth, in undrilled marines", low=0, high=20)
    marine_training: Array = reading("what one of the hull's marines is worth", low=0, high=20)


@pytree
class Room:
    boarders: Array = reading("boarders in it", scale=SQUAD, low=0, high=MOST_PEOPLE / SQUAD)
    marines: Array = reading("the hull's marines in it", scale=SQUAD, low=0, high=MOST_PEOPLE / SQUAD)
    crew: Array = reading("crew in it", scale=WATCH, low=0, high=MOST_PEOPLE / WATCH)
    seized: Array = reading("1 if the boarders were the last to have it to themselves", low=0)
    venting: Array = reading("time until its bulkheads seal", "s", scale=10, low=0, high=10)
    cover: Array = reading("how far the boarders in it have dug in", low=0)
    goal: Array = reading("1 if this side is ordered to make for it", low=0)


def rooms_in(layout: Layout, observation: Array) -> Room:
    """Every compartment's readings, as (compartments, ...)."""
    each = [layout.read(name, Room, observation) for name in NAMES]
    rooms: Room = jax.tree.map(lambda *readings: jnp.stack(readings), *each)
    return rooms


def allowed_orders(layout: Layout, observation: Array) -> Mapping[str, Sequence[ArrayLike]]:
    """An order needs marines to hear it. Boarders dig in only on ground they hold, and nobody musters in vacuum."""
    forces, rooms = layout.read("forces", Forces, observation), rooms_in(layout, observation)
    boarding = layout.read("duty", Duty, observation).boarding > 0
    heard = jnp.where(boarding, forces.boarders, forces.marines) > 0
    foothold = reduce(jnp.logical_or, list((rooms.seized > 0) & (rooms.boarders > 0)))
    goals = [heard & (boarding | (venting == 0)) for venting in rooms.venting]
    return {"command.order": [True, heard, heard & (foothold | ~boarding), *goals]}


def order_from(setting: Array) -> Array:
    return picked(setting, len(CHOICES)) + CARRY_ON


def setting_for(order: ArrayLike) -> Array:
    return jnp.subtract(order, CARRY_ON) / (len(CHOICES) - 1)


SEAT = Seat(
    MARINES,
    Layout.of(duty=Duty, forces=Forces, **dict.fromkeys(NAMES, Room)),
    Layout.of(command=Command),
    allowed_orders,
)
