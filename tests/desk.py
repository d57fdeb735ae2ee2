"""A person at a window, with neither."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from panda3d import core as p3d

from spacegod_env.api.sorties import Sortie, crewed
from spacegod_env.cli.game import shows
from spacegod_env.cli.game.theatre import Theatre
from spacegod_env.cli.playing import options_for_a_person
from spacegod_env.view.bindings import Bindings
from spacegod_env.view.cameras import Camera
from spacegod_env.view.displays import Offscreen
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.viewer import Viewer

PICTURE = 1 / 60


class Desk:
    """Stands in for a window."""

    size, focused = (1280, 720), True

    def __init__(self):
        self.output, self.events, self.mouse = self, [], np.array([640.0, 360.0])
        self.inputs = Inputs(self, Bindings())

    def listen(self):
        pass

    def hold_pointer(self, held):
        pass

    def get_input_device(self, _):
        events, self.events = self.events, []
        return SimpleNamespace(get_button_events=lambda: SimpleNamespace(events=events))

    def get_pointer(self, _):
        return SimpleNamespace(x=self.mouse[0], y=self.mouse[1], in_window=True)

    def move_pointer(self, _, x, y):
        self.mouse = np.array([x, y], float)
        return True

    def key(self, name, *kinds):
        for kind in kinds or ("down", "up"):
            self.events.append(
                SimpleNamespace(button=SimpleNamespace(name=name), type=getattr(p3d.ButtonEvent, f"T_{kind}"))
            )


class Rehearsal(Theatre):
    """A theatre with no window, whose clock runs only when it is told to."""

    def __init__(self):
        self.desk, self.workshop, self.act = Desk(), ThreadPoolExecutor(1), None
        self.viewer, self.inputs = Viewer(Offscreen(Desk.size)), self.desk.inputs

    def play(self, sortie, ratings=None, camera="cockpit"):
        self.viewer.camera, self.act = Camera(camera), shows.fight(self, sortie, "Jo", ratings)
        self.workshop.submit(int).result()
        self.wait(PICTURE)

    def wait(self, seconds):
        for _ in range(round(seconds / PICTURE)):
            self.inputs.poll()
            self.act = self.act.respond(PICTURE)

    def press(self, keys):
        for key in keys.split():
            self.desk.key(key)
            self.wait(PICTURE)

    def fight_on(self):
        """Until the result is shown."""
        for _ in range(300):
            self.wait(1)
            if not self.act.moving:
                return

    def words(self):
        self.act.draw()
        return " | ".join(self.viewer.canvas.written + self.viewer.cards.written)


def sortie_of(task, ship=None, **options):
    options, _ = options_for_a_person(task, options, ship)
    return Sortie(crewed(task, "idle", options, ()), 0)
