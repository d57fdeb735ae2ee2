"""A viewer: one scene, one camera and one HUD, on a display."""

from collections.abc import Callable

import numpy as np

from spacegod_env.core.cast import Cast
from spacegod_env.view.cameras import Camera
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.displays import Display
from spacegod_env.view.hud import HUDS
from spacegod_env.view.hud.parts import Hud
from spacegod_env.view.moments import Moment
from spacegod_env.view.scene import Scene

SHUTTER = 0.035  # s of a tracer's flight that one picture of many a second shows


class Viewer:
    def __init__(self, display: Display, shutter: float = SHUTTER) -> None:
        self.display, self.camera, self.shows_hud, self._shutter = display, Camera(), True, shutter
        self.canvas, self.cards = Canvas(display.overlay, 0), Canvas(display.overlay, 1)
        self._staged: tuple[object, Scene] | None = None

    def draw(
        self,
        moment: Moment | None,
        aim: np.ndarray | None = None,
        beside: Callable[[Hud], None] = lambda hud: None,
        above: Callable[[Canvas], None] = lambda canvas: None,
    ) -> None:
        """`beside` adds to the game's HUD, and `above` draws over it."""
        size, camera = self.display.size, self.camera
        self.canvas.begin(size)
        self.cards.begin(size)
        if moment is not None:
            eye, inside = camera.eye(moment, size, aim), camera.inside(moment)
            self._scene(moment.cast).show(moment, eye, moment.ship_of(camera.seat), inside)
            if self.shows_hud:
                hud = Hud(self.canvas, moment, eye, camera.seat, inside)
                HUDS.get(moment.cast.company_of(camera.seat).game, Hud.others)(hud)
                beside(hud)
        above(self.cards)
        self.canvas.end()
        self.cards.end()
        self.display.draw()

    def _scene(self, cast: Cast) -> Scene:
        """A rematch keeps its scene, whoever flies in it."""
        looks = cast.task, cast.models, [(member.side, member.model) for member in cast.members]
        if self._staged is None or self._staged[0] != looks:
            self._staged = looks, Scene(cast, self._shutter)
            self.display.view.camera = self._staged[1].camera
        return self._staged[1]
