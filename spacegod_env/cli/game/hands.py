"""What every way of sitting in has in common: a stick, a helm, a gun, or a commander's orders."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from spacegod_env.core.roles import Seat
from spacegod_env.view.cameras import facing
from spacegod_env.view.hud.parts import Hud
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment


class Hands(ABC):
    steering = "keys"  # what the mouse does, as in a model; with "keys" it looks round

    def __init__(self, seat: Seat, index: int) -> None:
        """`index` is the seat's place in the cast."""
        self.index, self.seat = index, seat
        self.aim: np.ndarray | None = None  # axes along which the mouse aims
        self._rest = np.array([-float(entry.levels == (-1.0, 1.0)) for entry in seat.action.fields], np.float32)
        self._so_far: list[tuple[np.ndarray, float]] = []  # each reading of this decision, and its seconds

    @abstractmethod
    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        """Once for each picture."""

    @abstractmethod
    def decide(self, moment: Moment, into: float, span: float) -> np.ndarray:
        """The decision's action, once the controls have stood as they do for `span` from `into` seconds through it."""

    @abstractmethod
    def draw(self, hud: Hud) -> None:
        """What the controls stand at, which the seat's observation does not hold."""

    def _action(self, settings: Mapping[str, float], otherwise: float | None = None) -> np.ndarray:
        """A field that `settings` lacks is at rest, unless it is to be `otherwise`."""
        rests = self._rest if otherwise is None else np.full_like(self._rest, otherwise)
        fields = zip(self.seat.action.names, rests, strict=True)
        return np.array([settings.get(name, rest) for name, rest in fields], np.float32)

    def _over_the_decision(self, action: np.ndarray, into: float, span: float) -> tuple[np.ndarray, np.ndarray]:
        """Each field's mean if it now stays where it is, and the furthest from rest that it has been."""
        self._so_far = [*(self._so_far if into else []), (action, span)]
        rows, spans = (np.array(each) for each in zip(*self._so_far, strict=True))
        spans[-1] = self.seat.role.period - into
        furthest = rows[np.abs(rows - self._rest).argmax(axis=0), np.arange(len(self._rest))]
        return np.average(rows, 0, spans).round(4), furthest.round(4)


def leashed(aim: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
    """Axes brought back within an angle of a direction."""
    if (along := aim[0] @ axis) >= np.cos(angle):
        return aim
    return facing(aim, axis * np.cos(angle) + unit(aim[0] - axis * along) * np.sin(angle))
