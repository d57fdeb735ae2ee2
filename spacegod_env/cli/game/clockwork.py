"""A sortie in real time.

A pilot decides ten times a second and a captain once, which is too seldom for a hand. So the controls are read for
every picture, and the decision in progress is flown again from its start with all that has been read. The picture heads
for where that ends. Only the last of these flights happens, and its action is one that a policy could have given.
"""

import numpy as np

from spacegod_env.api.filming import Take
from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.hands import Hands
from spacegod_env.core.roles import INSTANT, TICK
from spacegod_env.view.moments import RECALL, Moment, between, coasted

LONGEST_REFLIGHT = 1.0  # s; an order that comes later in a decision of several beats waits for the next


class Clockwork:
    def __init__(self, sortie: Sortie) -> None:
        self._sortie = sortie
        self._hands: Hands | None = None
        self._actions, self._ahead = sortie.hands_off, list[Take]()  # the beats that those lead to, not yet committed
        self._beats, self._into = 0, 0.0  # those that have been shown to their end, and s into the next
        self.moment = Moment(sortie.cast, sortie.frames[-RECALL:], sortie.frames[-1])

    @property
    def since_the_end(self) -> float:
        return self._into if self._sortie.frames[-1].over else 0.0

    def run(self, seconds: float, hands: Hands | None) -> None:
        """However slow the pictures are, the hands steer afresh in each physics tick, as the controls last stood."""
        sortie = self._sortie
        if hands is not self._hands:
            self._commit()
            self._hands = hands
        while seconds > INSTANT and not sortie.frames[-1].over:
            span = min(seconds, TICK, sortie.cast.period - self._into)
            self._fly(span)
            seconds -= span
        if sortie.frames[-1].over:
            self._into += seconds
            last = sortie.frames[-1]
            self.moment = Moment(sortie.cast, self.moment.past, coasted(last, float(last.seconds) + self._into))

    def _fly(self, span: float) -> None:
        sortie, hands, period = self._sortie, self._hands, self._sortie.cast.period
        actions, open_for = sortie.hands_off.copy(), 1
        if hands is not None and sortie.due[hands.index]:
            action = hands.decide(self.moment, self._beats * period + self._into, span)
            actions[0, hands.index, : len(action)] = action
            open_for = round(min(hands.seat.role.period, LONGEST_REFLIGHT) / period)
        if not np.array_equal(actions, self._actions, equal_nan=True):
            self._actions, self._ahead = actions, []
        while len(self._ahead) <= self._beats:
            self._ahead.append(sortie.foresee(actions, self._ahead[-1] if self._ahead else None))
        coming, self._into = self._ahead[-1].frame, self._into + span
        if self._into < period - INSTANT:
            now = between(self.moment.now, coming, float(coming.seconds) - period + self._into)
        else:
            now, self._beats, self._into = coming, self._beats + 1, 0.0
            if self._beats >= open_for or now.over:
                self._commit()
        past = [*sortie.frames[-RECALL:], *(take.frame for take in self._ahead[: self._beats])]
        self.moment = Moment(sortie.cast, past, now, None if now is coming else coming)

    def _commit(self) -> None:
        """The beats that have been shown. Flown again, one of them may have come to end the episode."""
        for take in self._ahead[: self._beats]:
            if not self._sortie.frames[-1].over:
                self._sortie.commit(take, self._actions)
        self._ahead, self._beats = [], 0
