"""Wings: who leads, what the lead has ordered, and each wingman's place in the vee."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.fields import button, reading, strongest
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import Sides, column, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.flight.state import Body

ATTACK, COVER, FORM_UP, AT_WILL = range(4)


@pytree
class Vee:
    wing_spacing: Array = tunable("how far each pair of wingmen flies behind and outside the last", "m", 50, 1000)


@dataclass(frozen=True)
class Wings:
    """Each side's slots, in order, split evenly into wings of at most `size`, or into wings of each `size`."""

    sides: Sides
    size: int | tuple[int, ...]

    @cached_property
    def by_side(self) -> list[list[np.ndarray]]:
        """Each wing's slots."""
        slots = np.split(np.arange(self.sides.slots, dtype=np.int32), [self.sides.blue])
        if isinstance(self.size, tuple):
            wings = np.split(np.concatenate(slots), np.cumsum(self.size)[:-1])
            return [[wing for wing in wings if wing[0] in side] for side in slots]
        return [np.array_split(side, ceil(len(side) / self.size)) for side in slots]

    @cached_property
    def members(self) -> np.ndarray:
        """(places, slots): the slots of each ship's wing in order of rank, padded with its last."""
        wings = [wing for side in self.by_side for wing in side]
        places = np.arange(max(map(len, wings)))
        return np.array([wing[places.clip(max=len(wing) - 1)] for wing in wings for _ in wing]).T


@pytree
class Command:
    lead: Array  # (slots, envs) int32 slot that leads this ship's wing
    order: Array  # (slots, envs) int32 the wing's standing order


@pytree
class WingOrder:
    attack: Array = button("a lead's order: attack my target")
    cover: Array = button("a lead's order: cover me")
    form_up: Array = button("a lead's order: form up")
    at_will: Array = button("a lead's order: engage at will")


@pytree
class WingStatus:
    leads: Array = reading("1 for the wing's lead", low=0)
    wingmen: Array = reading("others alive in the wing", scale=5, low=0, high=3)
    attack: Array = reading("1 under the order to attack the lead's target", low=0)
    cover: Array = reading("1 under the order to cover the lead", low=0)
    form_up: Array = reading("1 under the order to form up", low=0)
    station: Vec3 = reading("this ship's place in the vee, from where it is", "m", scale=1000, low=-10, high=10)
    lead_velocity: Vec3 = reading("the lead's velocity", "m/s", scale=400, low=-10, high=10)


def take_command(wings: Wings, alive: Array) -> Command:
    return Command(_senior(wings, alive), jnp.full(alive.shape, AT_WILL, jnp.int32))


@fenced
def pass_orders(command: Command, pressed: WingOrder, wings: Wings, alive: Array) -> Command:
    """Only a lead's buttons count. When it dies the next in rank leads, and the wing is at will until told."""
    given = from_slot(strongest(pressed.attack, pressed.cover, pressed.form_up, pressed.at_will), command.lead)
    lead = _senior(wings, alive)
    return Command(lead, jnp.where(lead == command.lead, jnp.where(given < 0, command.order, given), AT_WILL))


def _senior(wings: Wings, alive: Array) -> Array:
    lead = jnp.broadcast_to(wings.sides.own, alive.shape)
    for member in wings.members[::-1]:
        lead = jnp.where(alive[member], column(member), lead)
    return lead


def place_in_vee(rank: Array, lead: Axes, vee: Vee) -> Vec3:
    """From the lead, in the world frame: first to its right, then to its left, and so on outward."""
    pair = jnp.ceil(rank / 2)
    return (lead.right * jnp.where(2 * pair > rank, 1.0, -1.0) - lead.forward) * (pair * vee.wing_spacing)


def wing_status(command: Command, wings: Wings, alive: Array, body: Body, axes: Axes, vee: Vee) -> WingStatus:
    rank, wingmen = _ranks(wings, alive)
    position, velocity, lead = fenced(from_slot)((body.position, body.velocity, axes), command.lead)
    return WingStatus(
        leads=command.lead == wings.sides.own,
        wingmen=wingmen,
        attack=command.order == ATTACK,
        cover=command.order == COVER,
        form_up=command.order == FORM_UP,
        station=axes.to_own(position + place_in_vee(rank, lead, vee) - body.position),
        lead_velocity=axes.to_own(velocity),
    )


@fenced
def _ranks(wings: Wings, alive: Array) -> tuple[Array, Array]:
    """How many of the living outrank each ship, so that the vee closes up; and how many others there are."""
    own, zero = wings.sides.own, jnp.zeros(alive.shape, jnp.float32)
    above, others = zero, zero
    for place, member in enumerate(wings.members):
        counted = alive[member] & column(member == wings.members[0] + place)
        above += counted & (column(member) < own)
        others += counted & (column(member) != own)
    return above, others
