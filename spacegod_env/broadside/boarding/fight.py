"""One step of the fight inside every hull."""

from dataclasses import replace

import jax.numpy as jnp
from jax.typing import ArrayLike

from spacegod_env.broadside.boarding.casualties import trade_fire, vent
from spacegod_env.broadside.boarding.compartments import BRIDGE, ENGINEERING, PLAN, total
from spacegod_env.broadside.boarding.interior import Interior
from spacegod_env.broadside.boarding.orders import AUTO, muster, press_on
from spacegod_env.broadside.boarding.tactics import STANDARD, Tactics
from spacegod_env.core.pytrees import select
from spacegod_env.core.stages import fenced, only_if


def step(
    interior: Interior,
    seconds: float,
    tactics: Tactics = STANDARD,
    boarders_order: ArrayLike = AUTO,
    defenders_order: ArrayLike = AUTO,
) -> Interior:
    """`seconds` later; a march takes whole steps, so keep them short. Orders are int32, and broadcast to (slots, envs).

    A hull at peace or taken is left exactly as it was, and a CPU skips the work while every hull is.
    """
    astir = ((interior.boarders_aboard > 0) | (interior.alarm > 0)) & ~interior.taken

    def fight(before: Interior) -> Interior:
        dice = fenced(before.dice.deal)("compartments", len(PLAN))
        now = vent(before, dice, tactics, seconds)
        now = trade_fire(now, dice, tactics, seconds)
        now = _claim(now)
        now = press_on(now, boarders_order, tactics, seconds)
        # After the boarders, so that two groups which make for the same hatch meet, and never pass.
        now = muster(now, defenders_order, tactics, seconds)
        now = _claim(now)
        now = _keep_watch(now, defenders_order, tactics, seconds)
        return select(astir, replace(now, dice=before.dice.next()), before)

    return only_if(astir.any(), fight, interior)


@fenced
def _claim(interior: Interior) -> Interior:
    """A compartment stays with the last side to have it to itself. A party that is wiped out loses them all."""
    boarded, defended = interior.boarders > 0, interior.defenders > 0
    seized = jnp.where(boarded == defended, interior.seized, boarded) & (interior.boarders_aboard > 0)
    held = seized & ~defended
    return replace(interior, seized=seized, taken=interior.taken | (held[BRIDGE] & held[ENGINEERING]))


def _keep_watch(interior: Interior, order: ArrayLike, tactics: Tactics, seconds: float) -> Interior:
    """The alarm outlasts the boarders, so that a second party does not catch the marines unready too."""
    calm = jnp.where(interior.boarders_aboard > 0, 0.0, interior.calm + seconds)
    home = (interior.marines_in_barracks == interior.marines_aboard) & jnp.equal(order, AUTO)
    over = (calm > tactics.vigil_time) & (total(interior.venting) == 0) & home
    return replace(interior, alarm=jnp.where(over, 0.0, interior.alarm + seconds), calm=jnp.where(over, 0.0, calm))
