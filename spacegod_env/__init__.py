"""SpaceGod: reinforcement-learning environments for space pilots and commanders.

The import registers every task with Gymnasium and PettingZoo. It starts no JAX backend.
"""

from typing import TYPE_CHECKING, Any

from spacegod_env.api.filming import Recorder
from spacegod_env.api.making import make
from spacegod_env.api.multi_agent import aec_env, parallel_env
from spacegod_env.api.predictor import Predictor
from spacegod_env.api.registry import register, task_ids
from spacegod_env.api.screens import Screen
from spacegod_env.api.single import RecordReplays
from spacegod_env.core.controllers import Controller
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.replays import read_replay

if TYPE_CHECKING:
    from spacegod_env.api.sb3 import Sb3Env
    from spacegod_env.api.tensors import TorchEnv

__all__ = [
    "Controller",
    "RecordReplays",
    "Recorder",
    "Screen",
    "SpaceGodError",
    "aec_env",
    "controller",
    "make",
    "parallel_env",
    "read_replay",
    "register",
    "sb3_vec_env",
    "task_ids",
    "torch_env",
]


def controller(name: object, task: str, seed: int | None = None, **options: Any) -> Predictor:
    """A controller to call from NumPy. Give it the options that the environment was made with."""
    return Predictor(name, task, seed, **options)


def sb3_vec_env(task: str, num_envs: int = 1, **options: Any) -> "Sb3Env":
    """A batch as a Stable-Baselines3 VecEnv. Needs the `sb3` extra."""
    from spacegod_env.api.sb3 import Sb3Env

    return Sb3Env(task, num_envs, **options)


def torch_env(task: str, num_envs: int = 1, **options: Any) -> "TorchEnv":
    """Every seat of a batch, as PyTorch tensors. Needs torch."""
    from spacegod_env.api.tensors import TorchEnv

    return TorchEnv(task, num_envs, **options)
