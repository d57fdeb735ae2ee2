"""The learned captain as a controller. Its skill is the chance that each of its duties is the network's."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_agents.captain import senses
from spacegod_agents.captain.senses import INNER_SEAT, INTENTS, Intent, best_side, sense, shown_side
from spacegod_agents.dials import Dial, choose
from spacegod_env.broadside import damage_control
from spacegod_env.broadside.doctrine import captains
from spacegod_env.broadside.doctrine.captains import Memory, standing_orders, work_the_guns
from spacegod_env.broadside.doctrine.conning import BOW, STERN, choose_course, conn, spares
from spacegod_env.broadside.doctrine.habits import Habits, allowed, habits_at
from spacegod_env.broadside.doctrine.view import View, view_from
from spacegod_env.broadside.marks import MarkOrder
from spacegod_env.broadside.state import RepairFocus
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.dogfight.doctrine.arms import pressed

ON_A_SIDE = 3  # aspects, after the bow and the stern


@pytree
class DialCaptain(Dial):
    def start(self, key: Array) -> tuple[Memory, Dice]:
        return captains.commissioned(key), Dice.from_key(key).next()

    def act(self, memory: tuple[Memory, Dice], observation: Array, mask: Array) -> tuple[Array, tuple[Memory, Dice]]:
        view, dice = view_from(self.seat, observation), memory[1]
        mind = captains.notice(memory[0], view)
        scores = self.network(fenced(sense)(view, mind.wary))
        intent = fenced(choose)(scores, jnp.stack([dice.uniform(name) for name in INTENTS.names]), INNER_SEAT)
        habits = habits_at(self.trained_skill(jnp.float32(0)), mind.aptitudes, allowed(()))
        return carry_out(INTENTS.read("intent", Intent, intent), view, habits, mind, self.seat), (mind, dice.next())


def carry_out(intent: Intent, view: View, habits: Habits, mind: Memory, seat: Seat) -> Array:
    """Where it lacks a habit it does as a rookie would. The fleet's orders, and leaving, come before its intents."""
    course, guns = fenced(choose_course)(view, habits), work_the_guns(view, habits, mind.wary)
    side = jnp.where((intent.roll > 0) & habits.rolling, best_side(view), shown_side(view))
    lie = jnp.where(
        habits.angling | (intent.lie == senses.BOW_ON) | (intent.lie == senses.STERN_ON), intent.lie, senses.BEAM_ON
    )
    aspect = jnp.select([lie == senses.BOW_ON, lie == senses.STERN_ON], [BOW, STERN], STERN + ON_A_SIDE * side + lie)
    free = (view.fleet.close + view.fleet.stand_off == 0) & (view.mark.present > 0) & ~course.leaving
    own = replace(course, aspect=aspect.astype(jnp.int32), telegraph=intent.telegraph.astype(jnp.int32))
    fighting = habits.volleys & ~spares(view)
    guns = replace(
        guns,
        heavy=jnp.where(fighting, intent.heavy, guns.heavy),
        light=jnp.where(fighting, intent.light, guns.light),
        launchers=jnp.where(habits.tactics & ~spares(view), intent.launchers, guns.launchers),
        sweep=pressed(habits.tuning & (intent.sweep > 0)),
    )
    orders = standing_orders(view, habits, course.leaving)
    choosing = habits.marks & (view.fleet.ordered == 0)
    mark = MarkOrder(pressed(intent.mark == senses.ASSIGNED), pressed(intent.mark == senses.NEAREST), jnp.float32(-1))
    orders |= {
        "helm": conn(select(habits.bearing & free, own, course), view),
        "guns": guns,
        "crew": replace(orders["crew"], brace=pressed(habits.bracing & (intent.brace > 0))),
        "repair": RepairFocus(
            *(pressed(habits.repairs & (intent.repair == focus)) for focus in damage_control.FOCUSES[1:])
        ),
        "mark": select(choosing, mark, orders["mark"]),
    }
    return jnp.stack(seat.action.write(orders))
