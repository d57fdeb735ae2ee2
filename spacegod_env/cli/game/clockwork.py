"""A sortie in real time.

The simulation decides ten times a second, which is too seldom for a hand. So the stick is read for every picture,
and the decision in progress is flown again from its start with all that has been read. The picture heads for where
that ends. Only the last of these flights happens, and its action is one that a policy could have given.
"""

import numpy as np

from spacegod_env.api.filming import Take
from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.stick import Stick
from spacegod_env.core.roles import INSTANT, TICK
from spacegod_env.view.moments import RECALL, Moment, between, coasted


class Clockwork:
    def __init__(self, sortie: Sortie) -> None:
        self._sortie, self._into = sortie, 0.0  # s since the last frame
        self._ahead: tuple[Take, np.ndarray] | None = None  # and the actions that lead there
        self.moment = Moment(sortie.cast, sortie.frames[-RECALL:], sortie.frames[-1])

    @property
    def since_the_end(self) -> float:
        return self._into if self._sortie.frames[-1].over else 0.0

    def run(self, seconds: float, stick: Stick | None) -> None:
        """However slow the pictures are, the stick steers afresh in each physics tick, as the controls last stood."""
        sortie = self._sortie
        while seconds > INSTANT and not sortie.frames[-1].over:
            span = min(seconds, TICK, sortie.cast.period - self._into)
            self._fly(span, stick)
            seconds -= span
        if sortie.frames[-1].over:
            self._into += seconds
            last = sortie.frames[-1]
            self.moment = Moment(sortie.cast, self.moment.past, coasted(last, float(last.seconds) + self._into))

    def _fly(self, span: float, stick: Stick | None) -> None:
        sortie, actions = self._sortie, self._sortie.hands_off.copy()
        if stick is not None:
            actions[0, stick.index] = stick.decide(self.moment, self._into, span)
        if self._ahead is None or not np.array_equal(actions, self._ahead[1], equal_nan=True):
            self._ahead = sortie.foresee(actions), actions
        self._into += span
        if self._into < sortie.cast.period - INSTANT:
            now = between(self.moment.now, self._ahead[0].frame, float(sortie.frames[-1].seconds) + self._into)
        else:
            sortie.commit(*self._ahead)
            now, self._into, self._ahead = sortie.frames[-1], 0.0, None
        self.moment = Moment(sortie.cast, sortie.frames[-RECALL:], now)
