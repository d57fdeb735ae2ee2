"""What the learned dials share: a remap that spaces their skills evenly in rating, and how a choice is drawn."""

from dataclasses import field, replace
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_agents.network import Network
from spacegod_agents.pilot import drawn_levels, scores_by_action
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat

RUNGS = 11  # skills at which the remap is pinned


def even_rungs() -> np.ndarray:
    return np.linspace(0, 1, RUNGS, dtype=np.float32)


@pytree
class Dial:
    network: Network  # from its senses to a score for each level of its intents
    seat: Seat = static()
    skill: Array | np.floating = field(default=np.float32(1))
    remap: Array | np.ndarray = field(default_factory=even_rungs)  # the skill trained at, for 0, 0.1, ... 1
    unevenness: Array | np.floating = field(default=np.float32(0))  # trained skill that a fight's form can add or take

    def at_skill(self, skill: Array | np.floating) -> Self:
        return replace(self, skill=skill)

    def trained_skill(self, form: Array) -> Array:
        """An ace is always on form."""
        passed = jnp.clip(self.skill * (RUNGS - 1) - jnp.arange(RUNGS - 1), 0.0, 1.0)
        usual = self.remap[0] + (passed * (self.remap[1:] - self.remap[:-1])).sum()
        return jnp.clip(usual + form * self.unevenness * (1 - usual), 0.0, 1.0)


def choose(scores: Array, draws: Array, inner: Seat) -> Array:
    """The settings of the intents, each drawn by the softmax of its scores."""
    return inner.from_discrete(drawn_levels(scores_by_action(scores, inner), draws))
