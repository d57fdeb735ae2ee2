"""Watching environments that someone else steps, one frame at a time."""

import time
from collections import defaultdict
from functools import partial

import numpy as np

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import Frame
from spacegod_env.view.bindings import Bindings
from spacegod_env.view.cameras import Camera
from spacegod_env.view.choices import Size
from spacegod_env.view.displays import PICTURE_SECONDS, Offscreen, Window
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import RECALL, Moment
from spacegod_env.view.spectating import choose_view, move_on_from_a_wreck, spectate
from spacegod_env.view.viewer import Viewer


class Reel:
    """One environment's last frames, and its camera."""

    def __init__(self, camera: str, seat: int) -> None:
        self.frames, self.camera, self._seat = list[Frame](), Camera(camera, seat), seat

    def add(self, frame: Frame, period: float) -> None:
        last = self.frames[-1] if self.frames else None
        if last and last.seconds == frame.seconds and np.array_equal(last.ships.position, frame.ships.position):
            return
        if last and abs(frame.seconds - last.seconds - period) < period / 2:
            self.frames = [*self.frames[1 - RECALL :], frame]
        else:
            self.frames = [frame]
            self.camera.follow(self._seat)


class Monitor:
    """Into memory."""

    def __init__(self, cast: Cast, size: Size, camera: str, seat: int) -> None:
        self._cast, self._reels = cast, defaultdict[int, Reel](partial(Reel, camera, seat))
        self._open(size)

    def show(self, frame: Frame, env: int) -> np.ndarray | None:
        reel = self._reels[env]
        reel.add(frame, self._cast.period)
        self._viewer.camera = reel.camera
        return self._draw(reel.frames)

    def close(self) -> None:
        self._viewer.display.close()

    def _open(self, size: Size) -> None:
        self._memory = Offscreen(size)
        self._viewer = Viewer(self._memory, shutter=self._cast.period)  # or most rounds would fall between pictures

    def _draw(self, frames: list[Frame]) -> np.ndarray | None:
        moment = Moment(self._cast, frames, frames[-1])
        move_on_from_a_wreck(self._viewer.camera, moment)
        self._viewer.draw(moment)
        return self._memory.picture()


class WindowMonitor(Monitor):
    """Each step is played through in real time. Once the window is closed, steps run at full speed."""

    def _open(self, size: Size) -> None:
        self._window, self._due = Window(size), 0.0
        self._viewer, self._inputs = Viewer(self._window), Inputs(self._window, Bindings())

    def _draw(self, frames: list[Frame]) -> None:
        self._due = max(self._due + self._cast.period, time.monotonic() + self._cast.period / 2)
        while not self._window.closed:
            began = time.monotonic()
            to_go = max(self._due - began, 0.0) if len(frames) > 1 else 0.0
            moment = Moment.among(self._cast, frames, float(frames[-1].seconds) - to_go)
            self._inputs.poll()
            choose_view(self._viewer, self._inputs)
            spectate(self._viewer.camera, self._inputs, moment, PICTURE_SECONDS)
            self._viewer.draw(moment)
            time.sleep(max(began + PICTURE_SECONDS - time.monotonic(), 0.0))
            if time.monotonic() >= self._due or len(frames) == 1:
                return
