"""A task's spaces, and the checks on what Python callers pass in."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete

from spacegod_env.core.driver import BatchedTask
from spacegod_env.core.errors import SpaceGodError


def observation_space(task: BatchedTask) -> Box:
    return Box(*task.seat.observation.bounds())


def action_space(task: BatchedTask) -> Box | MultiDiscrete:
    return MultiDiscrete(list(task.seat.choices)) if task.discrete else Box(*task.seat.action.bounds())


def state_space(task: BatchedTask) -> Box:
    low, high = np.tile(task.rules.overview.bounds(), len(task.rules.teams))
    return Box(low, high)


def checked_actions(task: BatchedTask, actions: Any, batch: tuple[int, ...]) -> np.ndarray:
    """Actions of shape (*batch, actions), refused if they are not. Settings past ±1 are clipped later."""
    names = task.seat.action.names
    try:
        array = np.asarray(actions, np.float32)
    except (TypeError, ValueError):
        raise SpaceGodError(f"actions must be an array of numbers, of shape {(*batch, len(names))}") from None
    if array.shape != (*batch, len(names)):
        raise SpaceGodError(
            f"actions must have shape {(*batch, len(names))}, not {array.shape}; the last axis is {', '.join(names)}"
        )
    if task.discrete:
        wrong = ~((array >= 0) & (array < task.seat.choices) & (array == np.floor(array)))
    else:
        wrong = np.isnan(array)
    if wrong.any():
        field = np.argwhere(wrong)[0, -1]
        allowed = f"a whole number from 0 to {task.seat.choices[field] - 1}" if task.discrete else "from -1 to 1"
        raise SpaceGodError(f"action {names[field]} must be {allowed}, not {array[wrong][0]:g}")
    return array
