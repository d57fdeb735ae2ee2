"""`render_mode`, for every interface. The renderer is loaded at the first picture."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from spacegod_env.api.filming import Take, cast_of
from spacegod_env.api.packing import Packed
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.errors import SpaceGodError, look_up
from spacegod_env.view.choices import camera_named, checked_size

if TYPE_CHECKING:
    from spacegod_env.view.monitors import Monitor

MODES = "human", "rgb_array"
SIZE = 960, 544  # video coders want multiples of 16
MOST_BYTES = 2**28  # in the pictures of one batch


class Screen:
    """Draws a task's states, following the caller's first seat. Trails show if it is given every step."""

    def __init__(
        self, task: BatchedTask, render_mode: str = "rgb_array", size: object = SIZE, camera: str = "chase"
    ) -> None:
        self.task, self.mode = task, look_up("render_mode", render_mode, {mode: mode for mode in MODES})
        self._size, self._camera = checked_size(size), camera_named(camera)
        self._monitor: Monitor | None = None
        self._blind = False

    def render(self, state: State | Packed[State], env: int = 0) -> np.ndarray | None:
        """With rgb_array, (height, width, 3) of uint8. With human, it plays the last step in a window, in real time."""
        if not 0 <= env < self.task.num_envs:
            raise SpaceGodError(f"env must be from 0 to {self.task.num_envs - 1}, not {env}")
        monitor = self._opened()
        return None if monitor is None else monitor.show(Take.of(self.task, state, env).frame, env)

    def pictures(self, state: State | Packed[State]) -> list[Any] | None:
        if self.mode == "human":
            return None
        if (each := 3 * self._size[0] * self._size[1]) * self.task.num_envs > MOST_BYTES:
            raise SpaceGodError(
                f"at most {MOST_BYTES // each:,} environments can be drawn at this render_size; "
                "make it smaller, or pass record=FOLDER and export a replay"
            )
        return [self.render(state, env) for env in range(self.task.num_envs)]

    def close(self) -> None:
        if self._monitor is not None:
            self._monitor.close()
        self._monitor = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_monitor": None}

    def _opened(self) -> "Monitor | None":
        from spacegod_env.view.displays import NoDisplayError
        from spacegod_env.view.monitors import Monitor, WindowMonitor

        if self._monitor is None and not self._blind:
            kind = WindowMonitor if self.mode == "human" else Monitor
            try:
                self._monitor = kind(cast_of(self.task), self._size, self._camera, self.task.seats[0])
            except NoDisplayError as error:
                # The libraries' own checks try every mode, on machines with no display too.
                warnings.warn(f'{error}, so render_mode="human" shows nothing; "rgb_array" needs none', stacklevel=2)
                self._blind = True
        return self._monitor
