"""The learned pilot as a controller."""

from dataclasses import field, replace
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_agents.dial.hands import carry_out
from spacegod_agents.dial.mind import INTENTS, UNDRAWN, Mind, fresh_mind
from spacegod_agents.dial.senses import INNER_SEAT, notice, sense, view_from
from spacegod_agents.network import Network
from spacegod_agents.pilot import drawn_levels, scores_by_action
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import lerp

NOISE = ("tremor.pitch", "tremor.yaw", "form", *INTENTS.names)  # its draws at each decision
RUNGS = 11  # skills at which the remap is pinned
STOLID = 0.05  # temperature of a rookie's choices. An ace's is 1, since a predictable ace is soon shot


def even_rungs() -> np.ndarray:
    return np.linspace(0, 1, RUNGS, dtype=np.float32)


@pytree
class DialPilot:
    network: Network  # from SENSES to a score for each level of INTENTS
    seat: Seat = static()
    skill: Array | np.floating = field(default=np.float32(1))
    remap: Array | np.ndarray = field(default_factory=even_rungs)  # the skill trained at, for 0, 0.1, ... 1
    unevenness: Array | np.floating = field(default=np.float32(0))  # trained skill that a fight's form can add or take

    def __post_init__(self) -> None:
        refuse_other_seats(self.seat)

    def at_skill(self, skill: Array | np.floating) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> tuple[Mind, Dice]:
        return fresh_mind(self.seat), Dice.from_key(key)

    def act(self, memory: tuple[Mind, Dice], observation: Array, mask: Array) -> tuple[Array, tuple[Mind, Dice]]:
        mind, dice = memory
        action, mind = self.fly(mind, observation, jnp.stack([dice.uniform(name) for name in NOISE]))
        return action, (mind, dice.next())

    def fly(self, mind: Mind, observation: Array, noise: Array) -> tuple[Array, Mind]:
        """`act`, with the draws of NOISE given, each from 0 to 1."""
        view, form = view_from(self.seat, observation), jnp.where(mind.form == UNDRAWN, 2 * noise[2] - 1, mind.form)
        mind, skill = notice(replace(mind, form=form), view), fenced(DialPilot.trained_skill)(self, form)
        scores = self.network(fenced(sense)(mind, view, skill)) / lerp(STOLID, 1.0, skill)
        return carry_out(mind, view, fenced(choose)(scores, noise[3:]), skill, noise[:2], self.seat)

    def trained_skill(self, form: Array) -> Array:
        """An ace is always on form."""
        passed = jnp.clip(self.skill * (RUNGS - 1) - jnp.arange(RUNGS - 1), 0.0, 1.0)
        usual = self.remap[0] + (passed * (self.remap[1:] - self.remap[:-1])).sum()
        return jnp.clip(usual + form * self.unevenness * (1 - usual), 0.0, 1.0)


def refuse_other_seats(seat: Seat) -> None:
    if not {"gun", "target"} <= dict(seat.observation.systems).keys():
        raise SpaceGodError("a learned dial flies only in a dogfight; here, use scripted:S or train a plain pilot")


def choose(scores: Array, draws: Array) -> Array:
    """The settings of INTENTS, each drawn by the softmax of its scores."""
    return INNER_SEAT.from_discrete(drawn_levels(scores_by_action(scores, INNER_SEAT), draws))
