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
    rows = cards.help_rows(
        inputs, (*(cards.FLYING if flies else cards.WATCHING), *cards.ALWAYS), sortie.task.seat.action.names
    )
    steering = inputs.bindings.mouse.steering.replace("auto", sortie.cast.model_of(programme.seat).steering)
    return [("Mouse", cards.MOUSE[steering]), *rows] if flies and not inputs.uses_pad else rows


class Flying:
    def __init__(self, theatre: Theatre, programme: Programme) -> None:
        self._theatre, self._programme = theatre, programme
        self._begin()
        self.card: Literal["ready", "help", "menu"] | None = None if programme.watches else "ready"

    @property
    def moving(self) -> bool:
        return self.card is None and self.clockwork.since_the_end < STILL

    def respond(self, seconds: float) -> Act | None:
        inputs, ended = self._theatre.inputs, self.clockwork.since_the_end > AFTERMATH
        choose_view(self._theatre.viewer, inputs)
        if self.card == "menu" or (ended and self.card is None):
            if inputs.struck("quit"):
                return self._programme.after
            if inputs.struck("watch"):
                return Watching(self._theatre, self._programme.sortie.cast, self._programme.sortie.frames, after=self)
            if inputs.struck("again"):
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

    def _begin(self) -> None:
        programme = self._programme
        programme.begin()
        self.clockwork, self._seat = Clockwork(programme.sortie), programme.seat
        self.stick = None if programme.watches else self._take(programme.seat)
        self._unaided = not programme.watches
        self._verdict: list[str] | None = None
        self._theatre.viewer.camera.follow(programme.seat)

    def _take(self, seat: int) -> Stick:
        camera, self._seat = self._theatre.viewer.camera, seat
        camera.mode, camera.adrift = camera.mode.replace("free", "chase"), None
        return Stick(
            self._programme.sortie.task.seat, self.clockwork.moment, seat, self._theatre.inputs.bindings.mouse.steering
        )

    def _next_card(self) -> Literal["ready", "help", "menu"] | None:
        inputs = self._theatre.inputs
        if inputs.struck("pause"):
            return None if self.card in ("menu", "help") else "menu"
        if inputs.struck("help"):
            return None if self.card == "help" else "help"
        if inputs.struck("start") and self.card is not None:
            return None
        return "menu" if inputs.lost_focus and self.stick is not None and self.card is None else self.card

    def _fly(self, seconds: float) -> None:
        inputs, camera, moment = self._theatre.inputs, self._theatre.viewer.camera, self.clockwork.moment
        if inputs.struck("take_over"):
            self.stick, self._unaided = None if self.stick else self._take(camera.seat), False
        if self.stick is not None and (moment.now.over or not moment.now.playing[self.stick.index]):
            self.stick = None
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
        key, moment, programme = self._theatre.key, self.clockwork.moment, self._programme
        menu = [
            (key("again"), "Again"),
            (key("watch"), "Watch the replay"),
            (key("quit"), "Back" if programme.after else "Quit"),
        ]
        if self.card in ("ready", "help"):
            title, then = ("Ready", "start") if self.card == "ready" else ("Controls", "go on")
            rows = controls(self._theatre, programme, self.stick is not None)
            cards.card(canvas, title, [f"Press {key('start')} to {then}"], rows)
        elif self.card == "menu":
            cards.card(canvas, "Paused", [], [(key("pause"), "Resume"), (key("help"), "Controls"), *menu])
        elif self.clockwork.since_the_end > AFTERMATH:
            title, lines, colour = cards.result(moment, self._seat)
            cards.card(canvas, title, lines + (self._verdict or []), menu, colour)
        elif self.stick is None and not moment.now.over and self._theatre.viewer.shows_hud:
            cards.caption(
                canvas,
                f"{key('take_over')}: take this ship    {key('next_ship')}: follow the next    {key('help')}: help",
            )
