"""The scripted captain, as a controller."""

from dataclasses import field, replace
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import formations, heat
from spacegod_env.broadside.air.state import HangarOrder
from spacegod_env.broadside.doctrine.conning import ALPHA, alpha_strike, choose_course, conn, spares
from spacegod_env.broadside.doctrine.habits import HUMAN, STYLES, Habits, allowed, aptitudes, habits_at
from spacegod_env.broadside.doctrine.view import View, view_from
from spacegod_env.broadside.formations import Signal
from spacegod_env.broadside.gunner import Gunner
from spacegod_env.broadside.gunnery import AT_WILL, HOLD, LAYING, VOLLEY, Battery
from spacegod_env.broadside.marks import MarkOrder
from spacegod_env.broadside.parts import PARTS
from spacegod_env.broadside.state import Answer, BoardingOrder, CrewOrders, RepairFocus
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import look_up
from spacegod_env.core.fields import absent
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.dogfight.doctrine.arms import pressed

WORTH_A_BRACE = 0.03  # share of its hull
CONTACT = 28_000.0  # m from the nearest foe
SWEEP_AT = 2  # rounds closing; one will do with no hull in the lance's reach


@pytree
class Memory:
    aptitudes: Array  # (habits,)
    wary: Array  # it has seen its mark brace


def commissioned(key: Array) -> Memory:
    return Memory(aptitudes(Dice.from_key(key)), jnp.bool_(False))


def notice(memory: Memory, view: View) -> Memory:
    return replace(memory, wary=memory.wary | (view.quarry.braced > 0))


def work_the_guns(view: View, habits: Habits, wary: Array) -> Battery:
    """A crew that braces gets a volley only while it cannot brace again."""
    off_guard = ~wary | (view.quarry.lockout > jnp.maximum(view.guns.heavy_reload, LAYING - view.guns.volley))
    zero = jnp.zeros_like(view.ship.hull)
    in_position = view.mark.distance < ALPHA * view.guns.launch_reach
    launchers = jnp.where(alpha_strike(view, habits), jnp.where(in_position, VOLLEY, HOLD), AT_WILL)
    small, no_hull = (
        view.threat.rounds + view.air.raiders,
        (view.foe_1.distance > PARTS["phaser"].range) | (view.foe_1.present == 0),
    )
    threats = small + no_hull * (small > 0)
    heavy = jnp.where(habits.volleys & off_guard, VOLLEY, AT_WILL)
    return Battery(
        heavy=jnp.where(spares(view), HOLD, heavy),
        light=jnp.where(spares(view), HOLD, AT_WILL),
        others=zero + AT_WILL,
        launchers=jnp.where(spares(view), HOLD, launchers),
        spread=pressed(~habits.focus),
        sweep=pressed(habits.tuning & (threats > SWEEP_AT - 0.5)),
    )


def braces(view: View, habits: Habits) -> Array:
    """Not with a volley of its own about to go, which a brace would hold."""
    firing = (view.guns.volley > 0) & (view.guns.heavy_reload < 1)
    return habits.bracing & (view.threat.imminent > WORTH_A_BRACE) & ~firing


def mend_first(view: View, habits: Habits, leaving: Array) -> RepairFocus:
    """With nothing worse to mend, the teams keep the fields charging."""
    engines = leaving & (view.ship.engines < 1)
    weapons = ~engines & (view.ship.guns < 0.7)
    return RepairFocus(*(pressed(habits.repairs & each) for each in (weapons, ~engines & ~weapons, engines)))


def signal(view: View, habits: Habits) -> Signal:
    """It closes in line abreast, and lets its ships engage at will once the long guns can reach."""
    closing = habits.formations & (view.foe_1.distance > CONTACT)
    order = jnp.where(closing, formations.ABREAST, formations.AT_WILL)
    return Signal(*(pressed(order == each) for each in range(len(formations.FORMATIONS))))


def standing_orders(view: View, habits: Habits, leaving: Array) -> dict[str, Any]:
    """All but those to the helm and the guns."""
    assigned = habits.marks | (view.fleet.ordered > 0)
    hot = leaving & (view.ship.heat > heat.THROTTLING)
    return {
        "crew": CrewOrders(pressed(braces(view, habits)), pressed(hot), pressed(leaving)),
        "repair": mend_first(view, habits, leaving),
        "mark": MarkOrder(pressed(assigned), pressed(~assigned), pressed(jnp.bool_(False))),
        "fleet": signal(view, habits),
        "boarders": BoardingOrder(pressed((view.quarry.disabled > 0) | (view.quarry.field < view.boarders.drills))),
        "hangar": HangarOrder(recall=pressed(leaving)),
        "gunner": absent(Gunner, view.ship.hull),
        "hail": Answer(pressed(view.hail.temperament < 1 - view.fleet.odds)),
    }


@pytree
class ScriptedCaptain:
    skill: Array | np.floating
    seat: Seat = static()
    allowed: Array | np.ndarray = field(default_factory=lambda: allowed(()))  # (habits,)

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def in_style(self, name: str) -> Self:
        return replace(self, allowed=allowed(look_up("style", name, STYLES)))

    def start(self, key: Array) -> Memory:
        return commissioned(key)

    def act(self, memory: Memory, observation: Array, mask: Array) -> tuple[Array, Memory]:
        view = view_from(self.seat, observation)
        habits = habits_at(jnp.asarray(self.skill), memory.aptitudes, self.allowed)
        memory = notice(memory, view)
        course = fenced(choose_course)(view, habits)
        orders = {"helm": conn(course, view), "guns": work_the_guns(view, habits, memory.wary)}
        return jnp.stack(self.seat.action.write(orders | standing_orders(view, habits, course.leaving))), memory


def reference_captain(seat: Seat) -> ScriptedCaptain:
    return ScriptedCaptain(np.float32(1), seat, allowed(HUMAN))
