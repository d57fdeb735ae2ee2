"""Rewards: a sum of named, weighted terms, or the user's own function."""

from collections.abc import Callable, Mapping
from numbers import Real

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.errors import SpaceGodError, look_up, plain, unknown
from spacegod_env.core.params import Params
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.task import Task, World

HEAVIEST = 1e12  # weight; float32 can still sum and square the rewards

RewardFunction = Callable[[World, World], Array]


@pytree
class Reward:
    weights: dict[str, ArrayLike]
    function: RewardFunction | None = static()

    def terms(self, task: Task, before: World, after: World, params: Params) -> dict[str, Array]:
        """Weighted terms, each (seats, envs)."""
        if self.function is None:
            terms = task.reward_terms(before, after, params)
            return {name: terms[name] * weight for name, weight in self.weights.items()}
        paid, shape = self.function(before, after), task.standing(after).alive.shape
        if jnp.shape(paid) != shape:
            raise SpaceGodError(f"the reward function must return (seats, envs), here {shape}, not {jnp.shape(paid)}")
        return {"custom": jnp.asarray(paid, jnp.float32)}


def reward_for(task: Task, choice: object) -> Reward:
    """The `reward=` option: "shaped", "sparse", weights to change, or a function."""
    if callable(choice):
        return Reward({}, choice)
    if isinstance(choice, str):
        weights = look_up("reward", choice, {"shaped": task.weights, "sparse": {"result": 1.0}})
    elif isinstance(choice, Mapping):
        weights = {**task.weights, **{plain(name): weight for name, weight in choice.items()}}
    else:
        raise SpaceGodError(f'reward must be "shaped", "sparse", weights or a function, not {choice!r}')
    for name, weight in weights.items():
        if name not in task.weights:
            raise unknown("reward term", name, task.weights)
        if not (isinstance(weight, Real) and abs(weight) <= HEAVIEST):
            raise SpaceGodError(
                f"the weight of reward term {name!r} must be a number within ±{HEAVIEST:g}, not {weight!r:.40}"
            )
    return Reward({name: np.float32(weight) for name, weight in weights.items()}, None)
