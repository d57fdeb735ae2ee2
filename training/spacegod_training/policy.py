"""The actor and the critic, which every seat shares, and how the actor explores."""

from math import log

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_agents.network import Network
from spacegod_agents.pilot import drawn_levels, scores_by_action
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_training.drills import Drill
from spacegod_training.recipe import Recipe


@pytree
class Gaussian:
    mean: Array  # (..., actions)
    log_deviation: Array  # (..., actions)

    def sample(self, key: Array) -> Array:
        return self.mean + jnp.exp(self.log_deviation) * jax.random.normal(key, self.mean.shape)

    def log_probability(self, action: Array) -> Array:
        """Up to a constant, which PPO's ratios cancel."""
        surprise = (action - self.mean) * jnp.exp(-self.log_deviation)
        return (-0.5 * surprise**2 - self.log_deviation).sum(axis=-1)

    def entropy(self) -> Array:
        return self.log_deviation.sum(axis=-1)

    def distance_from(self, action: Array) -> Array:
        return ((self.mean - action) ** 2).sum(axis=-1)


@pytree
class Categorical:
    log_odds: Array  # (..., actions, levels), normalised

    def sample(self, key: Array) -> Array:
        return drawn_levels(self.log_odds, jax.random.uniform(key, self.log_odds.shape[:-1]))

    def log_probability(self, action: Array) -> Array:
        return (self.log_odds * jax.nn.one_hot(action, self.log_odds.shape[-1])).sum(axis=(-2, -1))

    def entropy(self) -> Array:
        return -(jnp.exp(self.log_odds) * self.log_odds).sum(axis=(-2, -1))

    def distance_from(self, action: Array) -> Array:
        return -self.log_probability(action)


@pytree
class Policy:
    actor: Network
    critic: Network
    briefing: Network | None  # what a centralised critic takes from the global state
    log_deviation: Array | None  # (actions,); None when actions are discrete
    seat: Seat = static()

    @staticmethod
    def untrained(key: Array, drill: Drill, recipe: Recipe) -> "Policy":
        task, seat, (actor_key, critic_key) = drill.task, drill.seat, jax.random.split(key)
        body = (len(seat.observation), *recipe.hidden)
        outputs = sum(seat.choices) if drill.discrete else len(seat.action)
        briefed = recipe.briefing if drill.briefed else 0
        overall = len(task.rules.teams) * len(task.rules.overview), briefed
        return Policy(
            actor=Network.untrained(actor_key, (*body, outputs), last_gain=0.01),
            critic=Network.untrained(critic_key, (body[0] + briefed, *recipe.hidden, 1), last_gain=0.1),
            briefing=Network.untrained(jax.random.fold_in(key, 1), overall, last_gain=1.0) if briefed else None,
            log_deviation=None if drill.discrete else jnp.full(outputs, log(recipe.exploration), jnp.float32),
            seat=seat,
        )

    def choices(self, observation: Array) -> Gaussian | Categorical:
        outputs = self.actor(observation)
        if self.log_deviation is None:
            return Categorical(jax.nn.log_softmax(scores_by_action(outputs, self.seat)))
        return Gaussian(outputs, jnp.broadcast_to(self.log_deviation, outputs.shape))

    def value(self, observation: Array, global_state: Array | None) -> Array:
        """From (..., seats, features) and (..., global features) to (..., seats)."""
        if self.briefing is not None and global_state is not None:
            briefing = jnp.tanh(self.briefing(global_state))[..., None, :]
            briefing = jnp.broadcast_to(briefing, (*observation.shape[:-1], briefing.shape[-1]))
            observation = jnp.concatenate([observation, briefing], axis=-1)
        return self.critic(observation)[..., 0]
