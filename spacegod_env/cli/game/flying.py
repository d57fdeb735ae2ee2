"""The act in which a person flies a sortie, or looks on while its pilots do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.clockwork import Clockwork
from spacegod_env.cli.game.gunsight import Gunsight
from spacegod_env.cli.game.hands import Hands
from spacegod_env.cli.game.seating import controls, hands_for, in_play, next_gun, next_seat
from spacegod_env.cli.game.stick import swing_onto
from spacegod_env.cli.game.theatre import Act, Theatre
from spacegod_env.cli.game.watching import Watching
from spacegod_env.flight.instruments import PILOT
from spacegod_env.view import cards
from spacegod_env.view.cameras import usual_camera
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.hud.parts import Hud
from spacegod_env.view.spectating import choose_view, look_round, spectate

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
        for layout in {seat.observation for seat in self.sortie.seats if seat.role == PILOT}:
            swing_onto(layout, np.zeros(len(layout), np.float32), np.ones(3, np.float32), True)


class Flying:
    def __init__(self, theatre: Theatre, programme: Programme) -> None:
        self._theatre, self._programme = theatre, programme
        self._away = False  # at the replay, which may leave the camera anywhere
        self._seat, self._cameras = programme.seat, dict[str, str]()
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
        inputs.hold_pointer(self.card is None and self.hands is not None)
        return self

    def draw(self) -> None:
        hands, viewer = self.hands, self._theatre.viewer
        aim = hands.aim if hands is not None and hands.steering == "aim" else None
        viewer.draw(self.clockwork.moment, aim, self._draw_the_hands, self._draw_the_cards)

    @property
    def _again(self) -> str:
        """The key that resumes must never throw away a flight that is still on."""
        return "again" if self.clockwork.moment.now.over else "restart"

    def _begin(self) -> None:
        programme = self._programme
        programme.begin()
        self.clockwork = Clockwork(programme.sortie)
        self.hands: Hands | None = None
        if not programme.watches:
            self._sit(self._hands_for(programme.seat))
        self._seat = programme.seat
        self._unaided = not programme.watches
        self._verdict: list[str] | None = None
        self._look_from(programme.seat)

    def _look_from(self, seat: int) -> None:
        camera = self._theatre.viewer.camera
        camera.rejoin(seat)
        if self.hands is not None and camera.mode == "free":
            camera.mode = "chase"
        camera.gun = self.hands.mount if isinstance(self.hands, Gunsight) else None

    def _hands_for(self, seat: int) -> Hands:
        steering = self._theatre.inputs.bindings.mouse.steering
        return hands_for(self._programme.sortie, self.clockwork.moment, seat, steering)

    def _sit(self, hands: Hands) -> None:
        """Each role keeps its own camera, since a capital fights abeam and a craft ahead."""
        camera, cast = self._theatre.viewer.camera, self.clockwork.moment.cast
        was, role = cast.company_of(self._seat).game, cast.company_of(hands.index).game
        self._cameras[was] = camera.chosen
        camera.chosen = self._cameras.get(role, usual_camera(cast, hands.index))
        self.hands, self._seat = hands, hands.index
        self._look_from(self._seat)

    def _next_card(self) -> Literal["ready", "help", "menu"] | None:
        inputs = self._theatre.inputs
        if inputs.struck("pause"):
            return None if self.card in ("menu", "help") else "menu"
        if inputs.struck("help") or (self.card == "menu" and inputs.struck("controls")):
            return None if self.card == "help" else "help"
        if inputs.struck("start") and self.card is not None:
            return None
        return "menu" if inputs.lost_focus and self.hands is not None and self.card is None else self.card

    def _change_seats(self) -> None:
        inputs, camera, moment = self._theatre.inputs, self._theatre.viewer.camera, self.clockwork.moment
        step, taken = inputs.struck("next_seat") - inputs.struck("previous_seat"), None
        if step and (seat := next_seat(moment, camera.seat, step)) is not None:
            taken = self._hands_for(seat)
        elif inputs.struck("next_gun"):
            for _ in range(inputs.struck("next_gun")):
                taken = next_gun(self._programme.sortie, moment, camera.seat, taken or self.hands)
        elif self.hands is None and inputs.struck("take_over") and in_play(moment, camera.seat):
            taken = self._hands_for(camera.seat)
        if taken is not None:
            self._sit(taken)
            self._unaided = False
            camera.glide()
        elif self.hands is not None and (inputs.struck("hand_over") or not in_play(moment, self._seat)):
            self.hands, self._unaided, camera.gun = None, self._unaided and not in_play(moment, self._seat), None
            inputs.forget_held()  # or the throttle would move the camera

    def _fly(self, seconds: float) -> None:
        inputs, camera, moment = self._theatre.inputs, self._theatre.viewer.camera, self.clockwork.moment
        self._change_seats()
        if self.hands is None:
            spectate(camera, inputs, moment, seconds)
        else:
            self.hands.feel(inputs, moment, seconds)
            if self.hands.steering == "keys":
                look_round(camera, inputs)
        if self.clockwork.since_the_end < STILL:
            self.clockwork.run(seconds, self.hands)
        if (now := self.clockwork.moment.now).over and self._verdict is None:
            settle = self._programme.settle
            self._verdict = [settle(float(now.outcome[self._seat]))] if settle and self._unaided else []

    def _draw_the_hands(self, hud: Hud) -> None:
        if self.hands is not None:
            self.hands.draw(hud)

    def _draw_the_cards(self, canvas: Canvas) -> None:
        theatre, moment, programme = self._theatre, self.clockwork.moment, self._programme
        menu = {self._again: "Start again", "watch": "Watch the replay", "quit": "Back" if programme.after else "Quit"}
        if self.card in ("ready", "help"):
            title, then = ("Ready", "start") if self.card == "ready" else ("Controls", "go on")
            at_a_gun = isinstance(self.hands, Gunsight)
            rows = controls(theatre.inputs, programme.sortie, self._seat, self.hands is not None, at_a_gun)
            cards.card(canvas, title, [f"Press {theatre.key('start')} to {then}"], rows)
        elif self.card == "menu":
            cards.card(canvas, "Paused", [], theatre.menu({"pause": "Resume", "controls": "Controls"} | menu))
        elif self.clockwork.since_the_end > AFTERMATH:
            title, lines, colour = cards.result(moment, self._seat)
            cards.card(canvas, title, lines + (self._verdict or []), theatre.menu(menu), colour)
        elif self.hands is None and not moment.now.over and theatre.viewer.shows_hud:
            hints = {"take_over": "take this ship", "next_ship": "follow the next"}
            hints |= {"next_seat": "take the next"} if moment.cast.capitals.any() else {}
            cards.caption(canvas, theatre.hints(hints | {"help": "help", "pause": "menu"}))
