"""One seat in each of many environments, as a Gymnasium vector environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from spacegod_env.api import spaces
from spacegod_env.api.infos import wanted
from spacegod_env.api.making import make_one_seat
from spacegod_env.api.outlets import Outlets, metadata_of
from spacegod_env.api.runner import Runner, Seeds
from spacegod_env.core.errors import SpaceGodError, look_up

MODES = {name: mode for mode in AutoresetMode for name in (mode.value, mode.name)}


class BatchEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        reward_terms: bool = False,
        **options: Any,
    ) -> None:
        outlets = Outlets.taken_from(options)
        self._mode = look_up("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), MODES)
        if (limit := options.pop("max_episode_steps", None)) is not None:
            options["max_steps"] = limit
        final = ["final_observation"] if self._mode is AutoresetMode.SAME_STEP else []
        batch = make_one_seat(task, num_envs, **options)
        self._runner = Runner(batch, self._mode, wanted(reward_terms, *final), outlets)
        self._done = np.zeros(num_envs, bool)
        self.seat, self.num_envs = self._runner.task.seat, num_envs
        self.render_mode, self.metadata = outlets.render_mode, metadata_of(batch) | {"autoreset_mode": self._mode}
        self.single_observation_space = spaces.observation_space(self._runner.task)
        self.single_action_space = spaces.action_space(self._runner.task)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Change tunables, for each environment from its next reset."""
        self._runner.set_params(params)

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed if isinstance(seed, int) else None)
        which = (options or {}).get("reset_mask")
        if which is not None and ((which := np.asarray(which)).shape != self._done.shape or which.dtype != bool):
            raise SpaceGodError(f"reset_mask must be booleans of shape {self._done.shape}, not {which!r:.40}")
        step = self._runner.reset(seed, which)
        self._done = step.done
        return step.observation[:, 0], self._mask_info(step)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self._mode is AutoresetMode.DISABLED and self._done.any():
            raise SpaceGodError(
                f'environment {self._done.argmax()} has finished; call reset(options={{"reset_mask": ...}}) first'
            )
        step = self._runner.step(spaces.checked_actions(self._runner.task, actions, (self.num_envs,))[:, None])
        self._done = step.done
        return step.observation[:, 0], step.reward[:, 0], step.terminated[:, 0], step.truncated[:, 0], self._info(step)

    def render(self) -> Any:
        pictures = self._runner.pictures()
        return pictures and tuple(pictures)

    def close_extras(self, **kwargs: Any) -> None:
        self._runner.close()

    def _mask_info(self, step: Any) -> dict[str, Any]:
        """(envs, every action's levels in a row), since each entry of a batch's info is one array."""
        if step.action_mask is None:
            return {}
        return _masked({"action_mask": step.action_mask[:, 0].astype(np.int8)}, np.ones(self.num_envs, bool))

    def _info(self, step: Any) -> dict[str, Any]:
        info = self._mask_info(step)
        if step.reward_terms is not None:
            everywhere = np.ones(self.num_envs, bool)
            terms = _masked({name: term[:, 0] for name, term in step.reward_terms.items()}, everywhere)
            info |= _masked({"reward_terms": terms}, everywhere)
        if not step.done.any():
            return info
        ending = _masked({"outcome": step.outcome[:, 0], "is_success": step.outcome[:, 0] > 0}, step.done)
        if self._mode is not AutoresetMode.SAME_STEP:
            return info | ending
        final = np.full(self.num_envs, None, object)
        for env in np.flatnonzero(step.done):
            final[env] = step.final_observation[env, 0].copy()
        return info | _masked({"final_obs": final, "final_info": ending}, step.done)


def _masked(values: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    """Gymnasium pairs each key with a mask of the environments that it holds for."""
    return values | {f"_{key}": mask.copy() for key in values}
