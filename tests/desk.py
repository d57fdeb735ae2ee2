"""A person at a window, with neither."""

from types import SimpleNamespace

import numpy as np
from panda3d import core as p3d

from spacegod_env.api.sorties import Sortie, crewed
from spacegod_env.cli.playing import options_for_a_person
from spacegod_env.view.bindings import Bindings
from spacegod_env.view.inputs import Inputs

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

    def key(self, name, *kinds):
        for kind in kinds or ("down", "up"):
            self.events.append(
                SimpleNamespace(button=SimpleNamespace(name=name), type=getattr(p3d.ButtonEvent, f"T_{kind}"))
            )


def sortie_of(task, ship=None, **options):
    options, _ = options_for_a_person(task, options, ship)
    return Sortie(crewed(task, "idle", options, ()), 0)
