"""The scripted pilot and the human-like reference pilot, as controllers."""

from dataclasses import field, replace
from math import ceil
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import look_up
from spacegod_env.core.pytrees import pytree, select, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.contacts import Trace, contact
from spacegod_env.dogfight.doctrine.arms import Arms, room_for_a_lock, unfired, work_the_arms
from spacegod_env.dogfight.doctrine.flying import work_the_controls
from spacegod_env.dogfight.doctrine.habits import HUMAN_REACTION, STYLES, Habits, habits_at, human
from spacegod_env.dogfight.doctrine.routines import unread
from spacegod_env.dogfight.doctrine.runs import (
    Run,
    first_run,
    fly_the_phase,
    held_for_the_dive,
    impatient,
    next_phase,
    on_the_run,
    pick_a_weak_point,
)
from spacegod_env.dogfight.doctrine.tactics import Mind, fresh_mind, think
from spacegod_env.dogfight.doctrine.teamwork import Duty, Wingman, recruit, work_with_the_wing
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.flight.state import Helm

ANY_STYLE = -1


@pytree
class Memory:
    mind: Mind
    style: Array  # int32 place in STYLES
    arms: Arms | None  # None where the seat has guns alone
    wingman: Wingman | None  # None where it has no wing
    run: Run | None = None  # None where there are no capitals


def fresh_memory(key: Array, seat: Seat, style: ArrayLike = 0) -> Memory:
    dice, systems = Dice.from_key(key), dict(seat.action.systems)
    return Memory(
        mind=fresh_mind(dice),
        style=jnp.where(style == ANY_STYLE, dice.uniform("style", 1, len(STYLES)), style).astype(jnp.int32),
        arms=unfired() if "flare" in systems else None,
        wingman=recruit(dice) if "wing" in systems else None,
        run=first_run() if "weak_point" in systems else None,
    )


def decide(memory: Memory, view: View, habits: Habits, seat: Seat) -> tuple[Array, Memory]:
    seconds, arms, wingman = seat.role.period, memory.arms, memory.wingman
    habits = habits if arms is None else room_for_a_lock(arms, view, habits)
    mind = memory.mind
    if wingman is not None:
        mind = replace(mind, routine=select(view.sights.held == 0, unread(), mind.routine))
    mind = think(mind, view, habits, seconds)
    seeking, duty, orders, calls = jnp.bool_(False), None, dict[str, object](), dict[str, object]()
    if arms is not None:
        arms, seeking, orders = work_the_arms(arms, mind, view, habits, seconds)
    if wingman is not None:
        wingman, duty, calls = work_with_the_wing(wingman, mind.dice, view, habits, seconds)
    if (run := memory.run) is not None and duty is not None:
        run, pressing, course = fly_the_phase(run, next_phase(run, view, habits), view, seconds)
        duty = Duty(*on_the_run(duty.pressing, duty.course, pressing, course, view), duty.veer)
        orders |= held_for_the_dive(orders, pressing) | {"weak_point": pick_a_weak_point(view, impatient(run, habits))}
    helm, trigger = work_the_controls(mind, view, habits, seeking, duty, seconds)
    action = seat.action.write({"helm": helm, "gun": trigger} | orders | calls)
    return jnp.stack(action), Memory(mind, memory.style, arms, wingman, run)


@pytree
class ScriptedPilot:
    skill: Array | np.floating
    seat: Seat = static()
    style: Array | np.integer = field(default=np.int32(0))  # place in STYLES

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def in_style(self, name: str) -> Self:
        """ "any" draws one of the four that are not plain, for each episode."""
        places = {style: place for place, style in enumerate(STYLES)} | {"any": ANY_STYLE}
        return replace(self, style=np.int32(look_up("style", name, places)))

    def start(self, key: Array) -> Memory:
        return fresh_memory(key, self.seat, self.style)

    def act(self, memory: Memory, observation: Array, mask: Array) -> tuple[Array, Memory]:
        view = self.seat.observation.read_all(View, observation)
        return decide(memory, view, habits_at(jnp.asarray(self.skill), memory.style), self.seat)


@pytree
class ReferencePilot:
    """What it decides reaches the controls a human's reaction time later."""

    seat: Seat = static()

    def start(self, key: Array) -> tuple[Memory, Array]:
        """Its memory also holds the last few decisions, newest first."""
        delayed = ceil(HUMAN_REACTION / self.seat.role.period)
        return fresh_memory(key, self.seat), jnp.zeros((delayed, len(self.seat.action)), jnp.float32)

    def act(self, memory: tuple[Memory, Array], observation: Array, mask: Array) -> tuple[Array, tuple[Memory, Array]]:
        mind, pending = memory
        period = self.seat.role.period
        # The reaction time falls between two decisions, so the oldest is partly carried out already.
        left = HUMAN_REACTION / period - (len(pending) - 1)
        still_to_come = self.seat.action.read("helm", Helm, sum(pending[:-1], pending[-1] * left) * period)
        view = foresee(self.seat.observation.read_all(View, observation), still_to_come, HUMAN_REACTION)
        decided, mind = decide(mind, view, human(), self.seat)
        action = pending[-1] * left + pending[-2] * (1 - left)
        return action, (mind, jnp.concatenate([decided[None], pending[:-1]]))


@fenced
def foresee(view: View, held: Helm, seconds: float) -> View:
    """The view expected `seconds` from now, if the target flies straight. `held` is stick times seconds."""
    turn = Vec3(jnp.zeros_like(held.pitch), held.pitch, held.yaw) * view.flight.turn_rate
    then, target = fenced(lambda: Quat.turning(turn).axes())(), view.target
    # The track carves after the nose, so the ship moves half in its old frame and half in its new one.
    offset = target.direction * target.distance + (view.target_velocity - view.flight.velocity * 0.5) * seconds
    trace = Trace(
        position=then.to_own(offset) - view.flight.velocity * (0.5 * seconds),
        velocity=then.to_own(view.target_velocity) - view.flight.velocity,
        nose=then.to_own(target.nose),
        spin=Vec3.full(()),
        radius=target.radius,
        hull=target.hull,
        shield=target.shield,
    )
    arena = replace(view.arena, centre=then.to_own(view.arena.centre))
    return replace(view, target=contact(trace, view.gun.round_speed), arena=arena)
