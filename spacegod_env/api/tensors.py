"""Every seat of many environments, as PyTorch tensors through DLPack."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import torch
from gymnasium.vector import AutoresetMode
from torch.utils.dlpack import from_dlpack

from spacegod_env.api import spaces
from spacegod_env.api.making import make_every_seat
from spacegod_env.api.outlets import Outlets
from spacegod_env.api.runner import EVERYTHING, Runner, Seeds


class TorchEnv:
    """`reset` and `step` return the JAX interface's `Step`, with tensors on the simulation's device."""

    def __init__(self, task: str, num_envs: int, **options: Any) -> None:
        outlets = Outlets.taken_from(options)
        batch = make_every_seat(task, num_envs, **options)
        self._runner = Runner(batch, AutoresetMode.SAME_STEP, EVERYTHING, outlets, from_dlpack)
        self.seat, self.teams, self.num_envs = batch.seat, batch.teams, num_envs
        self.single_observation_space = spaces.observation_space(batch)
        self.single_action_space = spaces.action_space(batch)
        self.state_space = spaces.state_space(batch)

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Change tunables, for each environment from its next reset."""
        on_host = {name: value.cpu().numpy() if torch.is_tensor(value) else value for name, value in params.items()}
        self._runner.set_params(on_host)

    def reset(self, seed: Seeds = None) -> Any:
        step = self._runner.reset(seed)
        self.device: torch.device = step.observation.device
        return step

    def render(self) -> Any:
        """With rgb_array, a tensor (envs, height, width, 3) of uint8."""
        pictures = self._runner.pictures()
        return pictures and torch.stack([torch.from_numpy(picture) for picture in pictures])

    def close(self) -> None:
        self._runner.close()

    def step(self, actions: torch.Tensor) -> Any:
        """`actions` is (envs, seats, actions). Finished episodes start again in the same step."""
        task, tensor = self._runner.task, torch.as_tensor(actions).detach().float()
        if tensor.is_cpu or task.discrete or tensor.shape != task.action_shape or tensor.isnan().any():
            return self._runner.step(spaces.checked_actions(task, tensor.cpu().numpy(), task.action_shape[:2]))
        return self._runner.step(jnp.from_dlpack(tensor.to(self.device).contiguous()))
