"""Standing orders, and the marches that they lead to.

An order is a compartment, which boarders push for and defenders muster on, or `STAND`, or `AUTO`.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.broadside.boarding.compartments import BARRACKS, INDEX, VITAL, moved, nearest, toward
from spacegod_env.broadside.boarding.interior import Interior
from spacegod_env.broadside.boarding.tactics import Tactics
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.stages import fenced

AUTO = -2  # the fight runs itself
STAND = -1  # boarders dig in; defenders hold their posts


def armed(interior: Interior, tactics: Tactics) -> Array:
    """(slots, envs) whether the hull's marines have had time to turn out."""
    return interior.alarm > tactics.arming_time - INSTANT


def press_on(interior: Interior, order: ArrayLike, tactics: Tactics, seconds: float) -> Interior:
    """The boarders' move. Left alone, each group makes for the nearest vital compartment that has not fallen."""
    goal = _goal(order, nearest(~interior.seized & VITAL, INDEX))
    boarders, march = _march(
        interior.boarders, interior.boarders_march, goal, interior.defenders == 0, tactics, seconds
    )
    digging = jnp.equal(order, STAND) & interior.seized & (boarders > 0)
    cover = jnp.where(digging, jnp.minimum(interior.cover + seconds / tactics.digging_time, 1.0), 0.0)
    return replace(interior, boarders=boarders, boarders_march=march, cover=cover)


def muster(interior: Interior, order: ArrayLike, tactics: Tactics, seconds: float) -> Interior:
    """The marines' move. Left alone, they make for the nearest boarders, and go home when there are none."""
    goal = _goal(order, nearest(interior.boarders > 0, BARRACKS))
    free = (interior.boarders == 0) & armed(interior, tactics)
    marines, march = _march(interior.marines, interior.marines_march, goal, free, tactics, seconds)
    return replace(interior, marines=marines, marines_march=march)


@fenced
def _goal(order: ArrayLike, own_choice: Array) -> Array:
    return jnp.where(jnp.equal(order, AUTO), own_choice, jnp.where(jnp.equal(order, STAND), INDEX, order))


def _march(
    group: Array, march: Array, goal: Array, free: Array, tactics: Tactics, seconds: float
) -> tuple[Array, Array]:
    """Nobody leaves a compartment that a foe is in, and a halt loses the ground made across it."""

    @fenced
    def strides() -> tuple[Array, Array]:
        gone = jnp.where(free & (group > 0) & (goal != INDEX), march + seconds, 0.0)
        through = gone > tactics.march_time - INSTANT
        return jnp.where(through, toward(INDEX, goal), INDEX), jnp.where(through, 0.0, gone)

    to, march = strides()
    return fenced(moved)(group, to), march
