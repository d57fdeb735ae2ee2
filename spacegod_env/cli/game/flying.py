"""The act in which a person flies a sortie, or looks on while its pilots do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.clockwork import Clockwork
from spacegod_env.cli.game.stick import Stick, swing_onto
from spacegod_env.cli.game.theatre import Act, Theatre
from spacegod_env.cli.game.watching import Watching
from spacegod_env.view import cards
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.hud.parts import DISTANT, Hud
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DIM, INK
from spacegod_env.view.spectating import DRAG, choose_view, spectate

AFTERMATH = 1.5  # s from the end to its card
STILL = 3.5  # s from the end until nothing moves


@dataclass(frozen=True)
class Programme:
    sortie: Sortie
    begin: Callable[[], None]  # puts the sortie at its start, for the first flight and each after
    seat: int = 0
    watches: bool = False  # it begins with the person's hands off
    settle: Callable[[float], str] | None = None  # is told the outcome of a fight that the person flew throughout
    after: Act | None = None

    def warm_up(self) -> None:
        self.sortie.warm_up()
        layout = self.sortie.task.seat.observation
        swing_onto(layout, np.zeros(len(layout), np.float32), np.ones(3, np.float32), True)


def controls(theatre: Theatre, programme: Programme, flies: bool) -> cards.Rows:
    inputs, sortie = theatre.inputs, programme.sortie
    alone = sortie.cast.sides.count(sortie.cast.sides[programme.seat]) == 1
    actions = [name for name in sortie.task.seat.action.names if not (alone and name.startswith("wing."))]
    rows = cards.help_rows(inputs, (*(cards.FLYING if flies else cards.WATCHING), *cards.ALWAYS), actions)
    steering = inputs.bindings.mouse.steering.replace("auto", sortie.cast.model_of(programme.seat).steering)
    return [("Mouse", cards.MOUSE[steering]), *rows] if flies and not inputs.uses_pad else rows


def _in_play(moment: Moment, seat: int) -> bool:
    return bool(moment.now.playing[seat] and not moment.now.over)


class Flying:
    def __init__(self, theatre: Theatre, programme: Programme) -> None:
        self._theatre, self._programme = theatre, programme
        self._away = False  # at the replay, which may leave the camera anywhere
        self._begin()
        self.card: Literal["ready", "help", "menu"] | None = None if programme.watches else "ready"

    @property
    def moving(self) -> bool:
        return self.card is None and self.clockwork.since_the_end < STILL

    def respond(self, seconds: float) -> Act | None:
        inputs, ended = self._theatre.inputs, self.clockwork.since_the_end > AFTERMATH
        if self._away:
            self._away = False
            self._look_from(self._seat)
        choose_view(self._theatre.viewer, inputs)
        if self.card == "menu" or (ended and self.card is None):
            if inputs.struck("quit"):
                return self._programme.after
            if inputs.struck("watch"):
                self._away = True
                self._theatre.viewer.camera.rejoin(self._seat)
                return Watching(self._theatre, self._programme.sortie.cast, self._programme.sortie.frames, after=self)
            if inputs.struck(self._again):
                self._begin()
                self.card = None
                return self
        was, self.card = self.card, self._next_card()
        if self.card is None and was is None:
            self._fly(seconds)
        inputs.hold_pointer(self.card is None and self.stick is not None)
        return self

    def draw(self) -> None:
        stick, viewer = self.stick, self._theatre.viewer
        aim = stick.aim if stick is not None and stick.steering == "aim" else None
        viewer.draw(self.clockwork.moment, aim, self._draw_the_hands, self._draw_the_cards)

    @property
    def _again(self) -> str:
        """The key that resumes must never throw away a flight that is still on."""
        return "again" if self.clockwork.moment.now.over else "restart"

    def _begin(self) -> None:
        programme = self._programme
        programme.begin()
        self.clockwork, self._seat = Clockwork(programme.sortie), programme.seat
        self.stick = None if programme.watches else self._take(programme.seat)
        self._unaided = not programme.watches
        self._verdict: list[str] | None = None
        self._look_from(programme.seat)

    def _look_from(self, seat: int) -> None:
        camera = self._theatre.viewer.camera
        camera.rejoin(seat)
        if self.stick is not None and camera.mode == "free":
            camera.mode = "chase"

    def _take(self, seat: int) -> Stick:
        self._seat = seat
        return Stick(
            self._programme.sortie.task.seat, self.clockwork.moment, seat, self._theatre.inputs.bindings.mouse.steering
        )

    def _next_card(self) -> Literal["ready", "help", "menu"] | None:
        inputs = self._theatre.inputs
        if inputs.struck("pause"):
            return None if self.card in ("menu", "help") else "menu"
        if inputs.struck("help") or (self.card == "menu" and inputs.struck("controls")):
            return None if self.card == "help" else "help"
        if inputs.struck("start") and self.card is not None:
            return None
        return "menu" if inputs.lost_focus and self.stick is not None and self.card is None else self.card

    def _fly(self, seconds: float) -> None:
        inputs, camera, moment = self._theatre.inputs, self._theatre.viewer.camera, self.clockwork.moment
        if self.stick is None:
            if inputs.struck("take_over") and _in_play(moment, camera.seat):
                self.stick, self._unaided = self._take(camera.seat), False
                self._look_from(self._seat)
        elif inputs.struck("hand_over") or not _in_play(moment, self._seat):
            self.stick, self._unaided = None, self._unaided and not _in_play(moment, self._seat)
            inputs.forget_held()  # or the throttle would move the camera
        if self.stick is None:
            spectate(camera, inputs, moment, seconds)
        else:
            self.stick.feel(inputs, moment, seconds)
            if self.stick.steering == "keys" and inputs.swing.any():
                camera.look(*inputs.swing * DRAG)
        if self.clockwork.since_the_end < STILL:
            self.clockwork.run(seconds, self.stick)
        if (now := self.clockwork.moment.now).over and self._verdict is None:
            settle = self._programme.settle
            self._verdict = [settle(float(now.outcome[self._seat]))] if settle and self._unaided else []

    def _draw_the_hands(self, hud: Hud) -> None:
        if (stick := self.stick) is None:
            return
        reach = float(np.linalg.norm(hud.moment.now.ships.lead[hud.seat])) or DISTANT
        if stick.aim is not None and (at := hud.place(hud.position + stick.aim[0] * reach)) is not None:
            hud.canvas.circle(at, 19, INK, 1.5, 0.7)
        if not stick.assisted(hud.moment):
            hud.gauge("ASSIST", None, CAUTION, "OFF")
        elif not (stick.steering == "keys" and hud.moment.has("telegraph.step")):
            hud.gauge("THROTTLE", abs(stick.lever), DIM if stick.lever >= 0 else CAUTION, f"{stick.lever:.0%}")
        if hud.read("missile.left") and hud.read("torpedo.left"):
            hud.gauge("LAUNCH", None, INK, stick.weapon.upper())

    def _draw_the_cards(self, canvas: Canvas) -> None:
        theatre, moment, programme = self._theatre, self.clockwork.moment, self._programme
        menu = {self._again: "Start again", "watch": "Watch the replay", "quit": "Back" if programme.after else "Quit"}
        if self.card in ("ready", "help"):
            title, then = ("Ready", "start") if self.card == "ready" else ("Controls", "go on")
            rows = controls(theatre, programme, self.stick is not None)
            cards.card(canvas, title, [f"Press {theatre.key('start')} to {then}"], rows)
        elif self.card == "menu":
            cards.card(canvas, "Paused", [], theatre.menu({"pause": "Resume", "controls": "Controls"} | menu))
        elif self.clockwork.since_the_end > AFTERMATH:
            title, lines, colour = cards.result(moment, self._seat)
            cards.card(canvas, title, lines + (self._verdict or []), theatre.menu(menu), colour)
        elif self.stick is None and not moment.now.over and theatre.viewer.shows_hud:
            hints = {"take_over": "take this ship", "next_ship": "follow the next", "help": "help", "pause": "menu"}
            cards.caption(canvas, theatre.hints(hints))
