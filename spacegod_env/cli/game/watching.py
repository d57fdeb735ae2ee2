"""The act in which a replay is watched."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from spacegod_env.cli.game.theatre import Act, Theatre
from spacegod_env.core.cast import Cast
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import AWAY, Frame
from spacegod_env.view import cards
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.moments import Moment
from spacegod_env.view.spectating import choose_view, spectate

SLOWEST, FASTEST = 1 / 16, 16.0
SKIP, WINDING = 1.0, 5.0  # s for a tap, and s a second for as long as the key is then held
AFTERMATH = 2.5  # s for which it runs on after the end

TakeOver = Callable[[int, int, Act], Act]  # from a frame's index, a seat and the act to come back to


class Watching:
    def __init__(
        self,
        theatre: Theatre,
        cast: Cast,
        frames: Sequence[Frame],
        take_over: TakeOver | None = None,
        after: Act | None = None,
    ) -> None:
        self._theatre, self._cast, self._frames, self._take_over, self._after = theatre, cast, frames, take_over, after
        self._first, self._last = float(frames[0].seconds), frames[-1].seconds + AFTERMATH * bool(frames[-1].over)
        self.seconds, self.speed, self.playing, self.notice = self._first, 1.0, True, ""
        self._card: Literal["help", "menu"] | None = None
        self._scrubbing = False
        self._deaths = [
            (self._share(late.seconds), cast.sides[seat])
            for early, late in pairwise(frames)
            for seat in np.flatnonzero((late.ships.hull <= 0) & (early.ships.hull > 0))
            if late.fortunes is None or late.fortunes.state[seat] != AWAY
        ]

    @property
    def moving(self) -> bool:
        return self.playing and self._card is None

    @property
    def moment(self) -> Moment:
        return Moment.among(self._cast, self._frames, self.seconds)

    def respond(self, seconds: float) -> Act | None:
        inputs, viewer = self._theatre.inputs, self._theatre.viewer
        inputs.hold_pointer(False)
        choose_view(viewer, inputs)
        if inputs.struck("pause"):
            self._card = None if self._card else "menu"
        elif inputs.struck("help") or (self._card == "menu" and inputs.struck("controls")):
            self._card = None if self._card == "help" else "help"
        elif self._card == "menu" and inputs.struck("quit"):
            return self._after
        if self._card is not None:
            return self
        self._wind(seconds)
        spectate(viewer.camera, inputs, self.moment, seconds, drags=not self._scrubbing)
        return self._taken_over(viewer.camera.seat) if inputs.struck("take_over") else self

    def draw(self) -> None:
        self._theatre.viewer.draw(self.moment, above=self._draw_the_cards)

    def _share(self, seconds: float) -> float:
        return float((seconds - self._first) / max(self._last - self._first, 1e-3))

    def _wind(self, seconds: float) -> None:
        inputs, at = self._theatre.inputs, self.seconds
        if inputs.struck("play"):
            self.playing, at = not self.playing, self._first if at >= self._last else at
        self.speed = float(
            np.clip(self.speed * 2.0 ** (inputs.struck("speed_up") - inputs.struck("slow_down")), SLOWEST, FASTEST)
        )
        at += SKIP * (inputs.struck("wind_on") - inputs.struck("rewind"))
        at += seconds * (
            WINDING * (inputs.strength("wind_on") - inputs.strength("rewind")) or self.speed * self.playing
        )
        if inputs.pointer is not None:
            share, on_it = cards.on_the_timeline(self._theatre.viewer.cards, inputs.pointer)
            self._scrubbing = bool(inputs.strength("look") and (self._scrubbing or (on_it and inputs.struck("look"))))
            at = self._first + share * (self._last - self._first) if self._scrubbing else at
        self.seconds = self._first if inputs.struck("to_start") else float(np.clip(at, self._first, self._last))
        self.playing &= self.seconds < self._last
        self.notice = "" if inputs.stirred and not inputs.strength("take_over") else self.notice

    def _taken_over(self, seat: int) -> Act:
        last = self.moment.past[-1]
        try:
            if self._take_over is None:
                raise SpaceGodError("that takes a flight kept by --record, and opened with spacegod replay")
            if last.over or not last.playing[seat]:
                raise SpaceGodError("this ship is out of play; go back, or follow another")
            self.playing = False
            return self._take_over(self._frames.index(last), seat, self)
        except SpaceGodError as error:
            self.notice = f"Cannot take over: {error}"
            return self

    def _draw_the_cards(self, canvas: Canvas) -> None:
        theatre, moment = self._theatre, self.moment
        if theatre.viewer.shows_hud:
            pace = f"\u00d7{self.speed:g}" if self.playing else "paused"
            cut_short = "" if self._frames[-1].over else "    cut short"
            end = self._frames[-1].seconds
            words = f"{min(self.seconds, end):.1f} of {end:.1f} s    {pace}{cut_short}"
            cards.timeline(canvas, self._share(self.seconds), words, self._deaths)
            hints = {"play": "pause" if self.playing else "play", "next_ship": "next ship"}
            hints |= {"take_over": "take over"} if self._take_over else {}
            cards.caption(canvas, self.notice or theatre.hints(hints | {"help": "help", "pause": "menu"}))
            cards.verdict(canvas, moment, theatre.viewer.camera.seat)
        if self._card == "help":
            cards.card(
                canvas,
                "Controls",
                [],
                cards.help_rows(theatre.inputs, (*cards.REPLAYING, *cards.WATCHING, *cards.ALWAYS)),
            )
        elif self._card == "menu":
            menu = {"pause": "Resume", "controls": "Controls", "quit": "Back" if self._after else "Quit"}
            cards.card(canvas, "Paused", [], theatre.menu(menu))
