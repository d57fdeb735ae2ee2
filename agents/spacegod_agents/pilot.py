"""A trained network as a controller."""

from dataclasses import field

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_agents.network import Network
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat


@pytree
class LearnedPilot:
    """Takes its most likely action, with none of the noise that it explored with."""

    network: Network  # to each action's setting or, if discrete, to a score for each of its levels
    seat: Seat = static()
    discrete: bool = static()
    squashed: bool = field(default=False, metadata={"static": True})  # settings pass through tanh, as SAC's do
    norms: Array | np.ndarray | None = None  # (3, features) for a network that learned from `normalised` readings

    def start(self, key: Array) -> None:
        return None

    def act(self, memory: None, observation: Array, mask: Array) -> tuple[Array, None]:
        outputs = self.network(observation if self.norms is None else normalised(observation, self.norms))
        if self.discrete:
            return self.seat.from_discrete(scores_by_action(outputs, self.seat).argmax(axis=-1)), None
        return jnp.tanh(outputs) if self.squashed else jnp.clip(outputs, -1.0, 1.0), None


def normalised(observation: Array, norms: Array | np.ndarray) -> Array:
    mean, gain, limit = norms
    return jnp.clip((observation - mean) * gain, -limit, limit)


def scores_by_action(outputs: Array, seat: Seat) -> Array:
    """From (..., all levels) to (..., actions, most levels), where padding can never be chosen."""
    choices = np.array(seat.choices)
    real = np.arange(choices.max()) < choices[:, None]
    scores = outputs[..., np.where(real, np.cumsum(real).reshape(real.shape) - 1, 0)]
    return jnp.where(jnp.broadcast_to(real, scores.shape), scores, -1e9)


def drawn_levels(scores: Array, draws: Array) -> Array:
    """A level for each action by the softmax of its scores, (..., actions, levels), from one uniform draw each."""
    odds = jnp.cumsum(jnp.exp(scores - scores.max(axis=-1, keepdims=True)), axis=-1)
    return (odds < draws[..., None] * odds[..., -1:]).sum(axis=-1)
