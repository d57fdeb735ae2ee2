"""The options by which every adapter is drawn or recorded."""

import os
from dataclasses import dataclass, fields
from typing import Any

from spacegod_env.api.filming import Recorder
from spacegod_env.api.screens import MODES, SIZE, Screen
from spacegod_env.core.driver import BatchedTask
from spacegod_env.core.errors import SpaceGodError, look_up
from spacegod_env.core.task import Shown

METADATA = {"render_modes": list(MODES), "render_fps": 10}  # Gymnasium reads it off the class, before any task is known


@dataclass(frozen=True)
class Outlets:
    render_mode: str | None = None
    render_size: object = SIZE
    render_camera: str = "chase"
    record: str | os.PathLike[str] | None = None  # a folder for the first environment's replays

    @staticmethod
    def taken_from(options: dict[str, Any]) -> "Outlets":
        given = {name: options.pop(name) for name in OUTLETS if name in options}
        if given.get("render_mode") is not None:
            given["render_mode"] = look_up("render_mode", given["render_mode"], {mode: mode for mode in MODES})
        if not isinstance(given.get("record"), str | os.PathLike | None):
            raise SpaceGodError(f"record is a folder, not {given['record']!r:.40}")
        return Outlets(**given)

    def opened(self, task: BatchedTask) -> tuple[Screen | None, Recorder | None]:
        if self.render_mode is not None and not isinstance(task.rules, Shown):
            # A TypeError is how Stable-Baselines3's make_vec_env learns to leave out the mode that it passes unasked.
            raise TypeError(f"render_mode must be None, not {self.render_mode!r}: {task.billing.task} has no scene")
        return (
            None if self.render_mode is None else Screen(task, self.render_mode, self.render_size, self.render_camera),
            None if self.record is None else Recorder(task, self.record),
        )


OUTLETS = tuple(member.name for member in fields(Outlets))


def metadata_of(task: BatchedTask) -> dict[str, Any]:
    modes = list(MODES) if isinstance(task.rules, Shown) else []
    return {"render_modes": modes, "render_fps": max(round(1 / task.seat.role.period), 1)}
