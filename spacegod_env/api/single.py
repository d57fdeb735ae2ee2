"""One seat of one environment, for Gymnasium."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from spacegod_env.api import spaces
from spacegod_env.api.filming import Recorder
from spacegod_env.api.infos import mask_info, seat_info, wanted
from spacegod_env.api.making import make_one_seat
from spacegod_env.api.outlets import METADATA, Outlets, metadata_of
from spacegod_env.api.runner import Runner
from spacegod_env.core.errors import SpaceGodError


class SingleEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    metadata: dict[str, Any] = METADATA

    def __init__(self, task: str, reward_terms: bool = False, **options: Any) -> None:
        outlets = Outlets.taken_from(options)
        self._runner = Runner(make_one_seat(task, 1, **options), AutoresetMode.DISABLED, wanted(reward_terms), outlets)
        self.render_mode, self.metadata = outlets.render_mode, metadata_of(self._runner.task)
        self.seat = self._runner.task.seat
        self.observation_space = spaces.observation_space(self._runner.task)
        self.action_space = spaces.action_space(self._runner.task)
        self._terminated = self._truncated = False

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Change tunables from the next reset."""
        self._runner.set_params(params)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._terminated = self._truncated = False
        step = self._runner.reset(seed)
        return step.observation[0, 0], mask_info(step, self.seat, 0)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        step = self._runner.step(spaces.checked_actions(self._runner.task, action, ())[None, None])
        # The flags stay up, so that a loop which missed the end does not run for ever.
        self._terminated |= bool(step.terminated[0, 0])
        self._truncated |= bool(step.truncated[0, 0])
        reward, info = float(step.reward[0, 0]), seat_info(step, 0, 0) | mask_info(step, self.seat, 0)
        return step.observation[0, 0], reward, self._terminated, self._truncated, info

    def action_masks(self) -> np.ndarray:
        """Every action's levels in a row, as sb3-contrib's MaskablePPO asks for them."""
        mask: np.ndarray = self._runner.masks()[0, 0]
        return mask

    def render(self) -> Any:
        pictures = self._runner.pictures()
        return pictures and pictures[0]

    def close(self) -> None:
        self._runner.close()


class RecordReplays(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Writes a replay of each episode, or of those whose numbers `episode_trigger` accepts, from the next reset."""

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: str | PathLike[str],
        episode_trigger: Callable[[int], bool] | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=folder, episode_trigger=episode_trigger)
        if not isinstance(inner := env.unwrapped, SingleEnv):
            raise SpaceGodError("RecordReplays wraps what gymnasium.make returns; elsewhere, pass record=FOLDER")
        super().__init__(env)
        self.recorder = inner._runner.recorder = Recorder(inner._runner.task, folder, episode_trigger)
