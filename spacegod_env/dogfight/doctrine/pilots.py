"""The scripted pilot and the human-like reference pilot, as controllers."""

from dataclasses import replace
from math import ceil
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.contacts import Trace, contact
from spacegod_env.dogfight.doctrine.flying import work_the_controls
from spacegod_env.dogfight.doctrine.habits import HUMAN, HUMAN_REACTION, Habits, habits_at
from spacegod_env.dogfight.doctrine.tactics import Mind, fresh_mind, think
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.flight.state import Helm


def decide(mind: Mind, view: View, habits: Habits, seat: Seat) -> tuple[Array, Mind]:
    mind = think(mind, view, habits, seat.role.period)
    helm, trigger = work_the_controls(mind, view, habits, seat.role.period)
    return jnp.stack(seat.action.write({"helm": helm, "gun": trigger})), mind


@pytree
class ScriptedPilot:
    skill: Array | np.floating
    seat: Seat = static()

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> Mind:
        return fresh_mind(Dice.from_key(key))

    def act(self, memory: Mind, observation: Array, mask: Array) -> tuple[Array, Mind]:
        view = self.seat.observation.read_all(View, observation)
        return decide(memory, view, habits_at(jnp.asarray(self.skill)), self.seat)


@pytree
class ReferencePilot:
    """What it decides reaches the controls a human's reaction time later."""

    seat: Seat = static()

    def start(self, key: Array) -> tuple[Mind, Array]:
        """Its memory also holds the last few decisions, newest first."""
        delayed = ceil(HUMAN_REACTION / self.seat.role.period)
        return fresh_mind(Dice.from_key(key)), jnp.zeros((delayed, len(self.seat.action)), jnp.float32)

    def act(self, memory: tuple[Mind, Array], observation: Array, mask: Array) -> tuple[Array, tuple[Mind, Array]]:
        mind, pending = memory
        period = self.seat.role.period
        # The reaction time falls between two decisions, so the oldest is partly carried out already.
        left = HUMAN_REACTION / period - (len(pending) - 1)
        still_to_come = self.seat.action.read("helm", Helm, sum(pending[:-1], pending[-1] * left) * period)
        view = foresee(self.seat.observation.read_all(View, observation), still_to_come, HUMAN_REACTION)
        decided, mind = decide(mind, view, HUMAN, self.seat)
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
