"""The window's loop. It runs one act at a time: waiting, flying or watching."""

import gc
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from spacegod_env.view import cards
from spacegod_env.view.bindings import Bindings
from spacegod_env.view.choices import Size
from spacegod_env.view.displays import PICTURE_SECONDS, Window
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.viewer import Viewer

LONGEST_STEP = 0.2  # s; on a machine that stalls for longer, the game waits
RESTING_POLL, RESTING_REDRAW = 0.04, 3.0  # s, while nothing moves


class Act(Protocol):
    @property
    def moving(self) -> bool:
        """If not, it is drawn only when a key is touched."""

    def respond(self, seconds: float) -> "Act | None":
        """To the inputs and the time that has passed. Returns the act that goes on, if any does."""

    def draw(self) -> None: ...


class Theatre:
    def __init__(self, size: Size, bindings: Bindings) -> None:
        self.window = Window(size)
        self.viewer, self.inputs = Viewer(self.window), Inputs(self.window, bindings)
        self.workshop = ThreadPoolExecutor(1)

    def run(self, act: Act | None) -> None:
        last, drawn_at, drawn = time.monotonic(), 0.0, None
        try:
            while act is not None and not self.window.closed:
                self.inputs.poll()
                now, was_moving = time.monotonic(), act.moving
                act = act.respond(min(now - last, LONGEST_STEP if was_moving else RESTING_POLL))
                if act is None:
                    break
                lively, last = was_moving or act.moving or self.inputs.stirred, now
                if lively or drawn != (act, self.window.size) or now - drawn_at > RESTING_REDRAW:
                    act.draw()
                    drawn_at, drawn = now, (act, self.window.size)
                time.sleep(max(now + (PICTURE_SECONDS if lively else RESTING_POLL) - time.monotonic(), 0.0))
        finally:
            self.window.close()
            self.workshop.shutdown()

    def key(self, command: str) -> str:
        return self.inputs.bindings.label(command, self.inputs.uses_pad, most=1)

    def menu(self, choices: Mapping[str, str]) -> cards.Rows:
        """From what each command does, for those that have a key."""
        return [(self.key(command), words) for command, words in choices.items() if self.key(command)]

    def hints(self, choices: Mapping[str, str]) -> str:
        return "    ".join(map(": ".join, self.menu(choices)))


class Waiting:
    """While the simulation compiles, in a thread of its own so that the window still answers."""

    moving = False

    def __init__(
        self, theatre: Theatre, work: Callable[[], Callable[[], Act]], rows: cards.Rows = (), after: Act | None = None
    ) -> None:
        """`work` returns what makes the next act. `rows` are the controls, to be read meanwhile."""
        self._theatre, self._rows, self._work = theatre, rows, theatre.workshop.submit(work)
        self._after = after

    def respond(self, seconds: float) -> Act | None:
        if not self._work.done():
            return self._after if self._theatre.inputs.struck("pause") else self
        # Tracing leaves a million objects that live on, and a pass over them all would drop several pictures.
        gc.freeze()
        return self._work.result()()

    def draw(self) -> None:
        lines = ["This takes some seconds, and fewer the next time."]
        lines.append(self._theatre.hints({"pause": "go back" if self._after else "quit"}))
        self._theatre.viewer.draw(
            None, above=lambda canvas: cards.card(canvas, "Compiling the simulation", lines, self._rows)
        )
