"""Which foe is in a pilot's sights: the one nearest the nose, or the one that its duty and its orders assign."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, reading, strongest
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.sides import NOBODY, Sides, column, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.wings import AT_WILL, ATTACK, COVER, Command
from spacegod_env.flight.state import Body

LOYALTY = 0.6  # the present target counts as this much nearer, so that the sights do not flit
URGENT = 1e-9  # and a foe that comes first as nearer than any other can be

AGAIN = 1.0  # s after a change of target within which a press moves on to the next foe

NEAREST_THE_NOSE, ASSIGNED = range(2)


@pytree
class Selector:
    nearest: Array = button("target the foe nearest the nose; again for the next")
    assigned: Array = button("target the foe that the craft's duty and the wing's order assign")


@pytree
class Sights:
    held: Array = reading("time since the target last changed", "s", scale=10, low=0)


@pytree
class Foe:
    slot: Array
    position: Vec3
    alive: Array
    target: Array
    on_a_bomber: Array  # closing on one that it has targeted


@pytree
class Brief:
    """What decides the foe that a ship is assigned."""

    order: Array  # a lead takes none
    lead: Array  # slot
    leads_target: Array
    watched: Vec3  # the place that it defends: its lead's when covering, and otherwise its own
    escorted: Array  # a bomber whose side has other craft left


def retarget(
    target: Array, held: Array, pressed: Selector, body: Body, alive: Array, command: Command, lineup: Lineup
) -> Array:
    """Each ship's target. One that has lost its target takes the assigned foe without being asked."""
    foes, brief, choice, nose = _situation(target, pressed, body, alive, command, lineup.duties, lineup.sides)
    screens = column([duty == "screen" for duty in lineup.duties])

    def angle_to(position: Vec3) -> Array:
        """Not in radians, but in the same order: from 0 dead ahead to 2 dead astern."""
        offset = position - body.position
        ahead = nose.dot(offset)
        return 1.001 - ahead * jnp.abs(ahead) / (offset.dot(offset) + 1.0)

    passed = fenced(lambda: jnp.where(held < AGAIN, angle_to(from_slot(body.position, target)), 0.0))()

    def off_the_nose(foe: Foe) -> Array:
        # The present target comes last, and those that earlier presses have passed come just before it.
        angle = angle_to(foe.position)
        return angle + jnp.where(foe.slot == target, 6.0, jnp.where(angle < passed, 3.0, 0.0))

    def by_duty(foe: Foe) -> Array:
        offset = foe.position - brief.watched
        ordered = (brief.order == ATTACK) & (foe.slot == brief.leads_target)
        on_the_lead = (brief.order == COVER) & (foe.target == brief.lead)
        first = ordered | on_the_lead | ((brief.order > COVER) & screens & foe.on_a_bomber)
        weight = jnp.where(first, URGENT, 1.0) * jnp.where(foe.slot == target, LOYALTY**2, 1.0)
        return jnp.where(brief.escorted, jnp.inf, offset.dot(offset) * weight)

    def measure(foe: Foe) -> Array:
        return jnp.where(foe.alive, jnp.where(choice == NEAREST_THE_NOSE, off_the_nose(foe), by_duty(foe)), jnp.inf)

    return jnp.where(choice < 0, target, lineup.sides.foes.nearest(measure, foes)[0])


@fenced
def _situation(
    target: Array, pressed: Selector, body: Body, alive: Array, command: Command, duties: Sequence[str], sides: Sides
) -> tuple[Foe, Brief, Array, Vec3]:
    bomber = jnp.broadcast_to(column([duty == "strike" for duty in duties]), alive.shape)
    on_a_bomber = escorted = jnp.zeros_like(alive)
    if "strike" in duties:
        is_bomber, position, velocity = from_slot((bomber, body.position, body.velocity), target)
        on_a_bomber = (target != NOBODY) & is_bomber & ((position - body.position).dot(velocity - body.velocity) < 0)
        escorted = bomber & (sides.sums(alive & ~bomber)[0] > 0)
    order = jnp.where(command.lead == sides.own, AT_WILL, command.order)
    leads_target, leads_position = from_slot((target, body.position), command.lead)
    brief = Brief(order, command.lead, leads_target, select(order == COVER, leads_position, body.position), escorted)
    choice = strongest(pressed.nearest, pressed.assigned)
    lost = (target == NOBODY) | ~from_slot(alive, target)
    foes = Foe(jnp.asarray(sides.own), body.position, alive, target, on_a_bomber)
    return foes, brief, jnp.where(lost & (choice < 0), ASSIGNED, choice), body.attitude.axes().forward
