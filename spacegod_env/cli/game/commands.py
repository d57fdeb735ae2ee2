"""A person who commands by picking from lists: an admiral, or the leader of one side in a boarding."""

import numpy as np

from spacegod_env.broadside.boarding.post import CHOICES
from spacegod_env.broadside.designs import DIVISIONS
from spacegod_env.broadside.flag import QUARRIES
from spacegod_env.broadside.formations import FORMATIONS
from spacegod_env.broadside.state import STANCES
from spacegod_env.cli.game.hands import Hands
from spacegod_env.core.roles import Seat
from spacegod_env.view.hud import admiral
from spacegod_env.view.hud.parts import MARGIN, Hud
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DIM


class Commander(Hands):
    """An order waits for the seat's next decision, and is given once."""

    def __init__(self, seat: Seat, index: int) -> None:
        super().__init__(seat, index)
        self._waiting, self._given = dict[str, int](), dict[str, int]()  # each field's entry in its menu

    def decide(self, moment: Moment, into: float, span: float) -> np.ndarray:
        self._given, self._waiting = (self._given if into else {}) | self._waiting, {}
        levels = {entry.name: entry.levels for entry in self.seat.action.fields}
        return self._action({name: levels[name][entry] for name, entry in self._given.items()})

    def _pick(self, inputs: Inputs, field: str, commands: list[str]) -> None:
        """`commands` give the entries of the field's menu, after the first, which changes nothing."""
        for entry, command in enumerate(commands, 1):
            if inputs.struck(command):
                self._waiting[field] = entry


class Flag(Commander):
    def __init__(self, seat: Seat, moment: Moment, index: int) -> None:
        super().__init__(seat, index)
        self.division = next(iter(self._afloat(moment, "our")), DIVISIONS[0])

    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        self.division = next(
            (name for name in self._afloat(moment, "our") if inputs.struck(f"the_{name}")), self.division
        )
        lists = {"fleet.formation": ("signal", FORMATIONS), f"{self.division}.stance": ("stance", STANCES)}
        for field, (prefix, names) in lists.items():
            self._pick(inputs, field, [f"{prefix}_{name}" for name in names])
        if steps := inputs.struck("next_quarry"):
            field, theirs = f"{self.division}.quarry", self._afloat(moment, "their")
            entries = [entry for entry, name in enumerate(QUARRIES, 1) if entry == 1 or name in theirs]
            now = self._waiting.get(field, round(moment.reading(self.index, field)) + 1)
            self._waiting[field] = entries[(sum(entry <= now for entry in entries) - 1 + steps) % len(entries)]

    def draw(self, hud: Hud) -> None:
        words = {"formation": admiral.FORMATIONS, "stance": admiral.STANCES, "quarry": admiral.quarries(hud)}
        lines = [f"Orders go to the {self.division}"] + [
            f"{whom.capitalize()}: {words[what][entry - 1]}"
            for (whom, what), entry in ((field.split("."), entry) for field, entry in self._waiting.items())
        ]
        if self._waiting:
            lines.append(f"The signal is made in {np.ceil(-hud.moment.now.seconds % self.seat.role.period):.0f} s")
        for line, text in enumerate(reversed(lines)):
            hud.canvas.text(text, MARGIN, hud.canvas.height - MARGIN - 20 * line, 15, CAUTION)

    def _afloat(self, moment: Moment, whose: str) -> list[str]:
        return [name for name in DIVISIONS if moment.reading(self.index, f"{whose}_{name}.ships")]


class Marines(Commander):
    _keys = ""

    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        self._pick(inputs, "command.order", [f"order_{name}" for name in CHOICES[1:]])
        self._keys = "    ".join(f"{inputs.bindings.label(f'order_{name}', most=1)}: {name}" for name in CHOICES[1:])

    def draw(self, hud: Hud) -> None:
        hud.canvas.text(self._keys, hud.canvas.centre[0], 304, 13, DIM, "centre")
