"""One seat in each of many environments, as a Stable-Baselines3 VecEnv."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from spacegod_env.api import spaces
from spacegod_env.api.infos import seat_info, wanted
from spacegod_env.api.making import make_one_seat
from spacegod_env.api.outlets import Outlets, metadata_of
from spacegod_env.api.runner import Runner
from spacegod_env.core.errors import SpaceGodError


class Sb3Env(VecEnv):
    """The rows are one simulation, so attributes and methods are the same for all of them."""

    def __init__(self, task: str, num_envs: int, reward_terms: bool = False, **options: Any) -> None:
        outlets = Outlets.taken_from(options)
        batch = make_one_seat(task, num_envs, **options)
        self._runner = Runner(batch, AutoresetMode.SAME_STEP, wanted(reward_terms, "final_observation"), outlets)
        self.seat, self.render_mode = batch.seat, outlets.render_mode
        super().__init__(num_envs, spaces.observation_space(batch), spaces.action_space(batch))
        self.metadata = metadata_of(batch)

    def set_params(self, params: Mapping[str, Any], indices: VecEnvIndices = None) -> None:
        """Change tunables from each environment's next reset, in the rows `indices` or in all."""
        self._runner.set_params(params, None if indices is None else list(self._get_indices(indices)))

    def reset(self) -> np.ndarray:
        observation: np.ndarray = self._runner.reset(self._seeds).observation[:, 0]
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = spaces.checked_actions(self._runner.task, actions, (self.num_envs,))[:, None]

    def step_wait(self) -> VecEnvStepReturn:
        step = self._runner.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env in range(self.num_envs) if step.reward_terms else np.flatnonzero(step.done).tolist():
            infos[env] = seat_info(step, env, 0)
            if step.done[env]:
                infos[env]["terminal_observation"] = step.final_observation[env, 0].copy()
                infos[env]["TimeLimit.truncated"] = bool(step.truncated[env, 0])
        return step.observation[:, 0], step.reward[:, 0], step.done, infos

    def action_masks(self, indices: VecEnvIndices = None) -> np.ndarray:
        """(rows, every action's levels in a row), as sb3-contrib's MaskablePPO asks for them."""
        return self._runner.masks()[list(self._get_indices(indices)), 0]

    def get_images(self) -> Sequence[np.ndarray | None]:
        pictures = self._runner.pictures()
        return [None] * self.num_envs if pictures is None else pictures

    def render(self, mode: str | None = None) -> np.ndarray | None:
        return None if self.render_mode == "human" else super().render(mode)

    def close(self) -> None:
        self._runner.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise SpaceGodError("attributes belong to all rows at once; use set_params for values that differ")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        method = getattr(self, method_name)
        result = method(*args, **kwargs) if indices is None else method(*args, indices=indices, **kwargs)
        if method_name == "action_masks":
            return list(result)  # the one answer that differs by row
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
