"""A person at a capital's helm, giving the same action as a captain's policy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spacegod_env.broadside.formations import FORMATIONS
from spacegod_env.broadside.gunnery import AT_WILL, HOLD, VOLLEY
from spacegod_env.broadside.helm import TELEGRAPH
from spacegod_env.cli.game.hands import Hands
from spacegod_env.core.cast import Gun
from spacegod_env.core.roles import Seat
from spacegod_env.flight.capitals import ASTERN, FLANK, FULL
from spacegod_env.view.hud import admiral, broadside
from spacegod_env.view.hud.parts import Hud
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment


class Order(NamedTuple):
    """One that stands until its key steps it on. The first of its choices is the usual one."""

    title: str
    choices: dict[str, dict[str, float]]  # the words for each, and what it sets


def _battery(title: str, field: str) -> Order:
    return Order(title, {"at will": {field: AT_WILL}, "volley": {field: VOLLEY}, "hold": {field: HOLD}})


def _switch(title: str, field: str, off: str, on: str) -> Order:
    return Order(title, {off: {field: -1.0}, on: {field: 1.0}})


BATTERIES = {
    "heavy_guns": _battery("Heavy guns", "guns.heavy"),
    "light_guns": _battery("Light guns", "guns.light"),
    "launchers": _battery("Launchers", "guns.launchers"),
    "other_guns": Order("Other guns", {"at will": {"guns.others": AT_WILL}, "hold": {"guns.others": HOLD}}),
}
FOCI = {focus: {f"repair.{focus}": 1.0} for focus in ("weapons", "shields", "engines")}
STANDING = BATTERIES | {
    "spread": _switch("Gunners", "guns.spread", "focus", "spread"),
    "phasers": _switch("Phasers", "guns.sweep", "lance", "sweep"),
    "repair": Order("Repair", {"balanced": {"repair.weapons": -1.0}} | FOCI),
    "run_hot": _switch("Heat", "crew.run_hot", "throttle", "run hot"),
    "recall": _switch("Craft", "hangar.recall", "launch", "recall"),
    "boarders": _switch("Boarders", "boarders.away", "stand by", "away"),
    "withdraw": _switch("Course", "crew.withdraw", "fight", "withdraw"),
}
TAPPED = {"crew.brace": "brace", "hail.submit": "submit"}
TAPPED |= {f"mark.{which}": f"{which}_mark" for which in ("next", "nearest", "assigned")}
TAPPED |= {f"fleet.{name}": f"form_{name}" for name in FORMATIONS}
WHEEL = {
    "helm.pitch": ("bow_up", "bow_down"),
    "helm.yaw": ("to_starboard", "to_port"),
    "helm.roll": ("roll_to_starboard", "roll_to_port"),
}


class Helm(Hands):
    def __init__(self, seat: Seat, moment: Moment, index: int) -> None:
        super().__init__(seat, index)
        self.telegraph = min(broadside.making(moment, index), FULL)
        self.standing = dict.fromkeys(fitted_orders(seat, moment.cast.model_of(index).guns), 0)
        self._wheel, self._taps = dict.fromkeys(WHEEL, 0.0), dict[str, float]()
        self._volley = self._called = False  # one is ordered and not yet fired; its key has been down in this decision
        self._formation = ""

    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        self._wheel = {axis: inputs.strength(up) - inputs.strength(down) for axis, (up, down) in WHEEL.items()}
        rung = self.telegraph + inputs.struck("ring_ahead") - inputs.struck("ring_astern")
        self.telegraph = int(np.clip(rung, ASTERN, FLANK if moment.reading(self.index, "way.boost") > 0 else FULL))
        for command, choice in self.standing.items():
            self.standing[command] = (choice + inputs.struck(command)) % len(STANDING[command].choices)
        if inputs.struck("all_at_will"):
            self.standing |= dict.fromkeys(BATTERIES.keys() & self.standing.keys(), 0)
            self._volley = False
        if inputs.strength("volley") > 0.2:
            self._volley = self._called = True
        self._taps |= {field: 1.0 for field, command in TAPPED.items() if inputs.struck(command)}
        for name, words in zip(FORMATIONS, admiral.FORMATIONS, strict=True):
            if inputs.struck(f"form_{name}"):
                self._formation = words if moment.reading(self.index, "fleet.flagship") else "flagship only"

    def decide(self, moment: Moment, into: float, span: float) -> np.ndarray:
        """The wheel is its mean, a tap counts for the whole decision, and any other order is as it last stood."""
        if not into:
            # With none building, the volley has been fired, or too few guns bear to make one.
            self._volley &= self._called or moment.reading(self.index, "guns.volley") > 0
            self._called = False
        settings = self._wheel | self._taps | {"helm.telegraph": TELEGRAPH[self.telegraph]}
        for command, choice in self.standing.items():
            settings |= list(STANDING[command].choices.values())[choice]
        if self._volley:
            settings |= {"guns.heavy": VOLLEY, "guns.light": VOLLEY}
        self._taps, action, names = {}, self._action(settings), self.seat.action.names
        mean, furthest = self._over_the_decision(action, into, span)
        action = np.select([np.isin(names, list(WHEEL)), np.isin(names, list(TAPPED))], [mean, furthest], action)
        return np.asarray(action, np.float32)

    def draw(self, hud: Hud) -> None:
        shown = {STANDING[name].title: (list(STANDING[name].choices)[at], not at) for name, at in self.standing.items()}
        if self._volley:
            shown |= {STANDING[name].title: ("one volley", False) for name in ("heavy_guns", "light_guns")}
        if self._formation:
            shown["Signal"] = self._formation, False
        broadside.orders(hud, self.telegraph, shown)


def fitted_orders(seat: Seat, guns: Sequence[Gun]) -> list[str]:
    """The standing orders that mean something in this seat, on a ship with these guns."""
    return [
        command
        for command, order in STANDING.items()
        if all(field in seat.action.names for settings in order.choices.values() for field in settings)
        and (command != "phasers" or any(gun.looks == "phaser" for gun in guns))
    ]
