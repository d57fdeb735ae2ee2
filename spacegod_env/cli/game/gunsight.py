"""A person at one gun of a capital. Its captain goes on with all else."""

from math import exp, radians

import numpy as np

from spacegod_env.broadside.gunner import MOST_GUNS, ON_TARGET
from spacegod_env.broadside.marks import WATCHED
from spacegod_env.cli.game.hands import Hands, leashed
from spacegod_env.core.frames import Frame
from spacegod_env.core.roles import Seat, menu
from spacegod_env.view.cameras import eased, facing, gunners_perch, turned
from spacegod_env.view.hud import broadside
from spacegod_env.view.hud.parts import Hud
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment, axes_of

SLEW = 0.6  # rad/s on the keys
TOO_LATE = 0.45  # s into a decision after which a shot waits for the next, or it would appear far down the range


def mounts(seat: Seat, moment: Moment, ship: int) -> int:
    """How many guns can be manned there."""
    return min(len(moment.guns(ship)), MOST_GUNS) * ("gunner.mount" in seat.action.names)


class Gunsight(Hands):
    """The aim stays still in space while the hull turns under it, as far as the gun's cone allows."""

    steering = "aim"
    aim: np.ndarray

    def __init__(self, seat: Seat, moment: Moment, index: int, mount: int) -> None:
        super().__init__(seat, index)
        self.mount, self._gun = mount, moment.cast.model_of(index).guns[mount]
        self._start: Frame = moment.past[-1]  # from which the rules take their sights
        self._pulled, self._fired_at = False, -1
        hull, bearing = moment.axes[index], self._within_the_cone(moment)
        self.aim = facing(hull, self._line_to(moment, bearing[0]) if bearing else self._gun.axis @ hull)

    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        keys = [
            inputs.strength(to) - inputs.strength(fro)
            for to, fro in (("to_starboard", "to_port"), ("bow_down", "bow_up"))
        ]
        hull, aim = moment.axes[self.index], turned(self.aim, *(inputs.swing + np.multiply(keys, SLEW * seconds)))
        aim = leashed(aim, self._gun.axis @ hull, radians(self._gun.cone))
        # It rolls with the hull, except near the poles, where that would spin it.
        upright = abs(aim[0] @ hull[2]) < 0.8
        self.aim = eased(aim, facing(hull, aim[0]), 1 - exp(-2 * seconds)) if upright else aim
        self._pulled |= inputs.strength("volley") > 0.2

    def decide(self, moment: Moment, into: float, span: float) -> np.ndarray:
        if not into:
            self._start, self._fired_at = moment.past[-1], -1
        target = self._fired_at if self._fired_at >= 0 else self.on_target(moment)
        fire = self._start.gunfire
        assert fire is not None
        # The HUD calls a gun ready in its last second of loading, so a pull in that second is kept for the next.
        loading = 0 < fire.reloading[self.mount, self.index - fire.first] <= self.seat.role.period
        if self._pulled and not loading and (into < TOO_LATE or self._fired_at >= 0):
            self._pulled, self._fired_at = False, target
        # The rules sight from the hull's centre as the second began, so the line is the target's from there and then.
        position = self._start.ships.position
        line = axes_of(self._start)[self.index] @ unit(position[target] - position[self.index]) * (target >= 0)
        settings = {f"gunner.aim.{axis}": part for axis, part in zip("xyz", line.tolist(), strict=True)}
        settings |= {
            "gunner.mount": menu(1 + MOST_GUNS)[1 + self.mount],
            "gunner.fire": 1.0 if self._fired_at >= 0 else -1.0,
        }
        return self._action(settings, otherwise=np.nan)

    def on_target(self, moment: Moment) -> int:
        """The hull that it is aimed at, or -1."""
        lines = {ship: self._line_to(moment, ship) for ship in self._within_the_cone(moment)}
        for ship, line in sorted(lines.items(), key=lambda each: -unit(each[1]) @ self.aim[0]):
            spans = np.arctan(moment.cast.model_of(ship).length / 2 / np.linalg.norm(line))
            if unit(line) @ self.aim[0] > np.cos(max(ON_TARGET, spans)):
                return ship
        return -1

    def draw(self, hud: Hud) -> None:
        broadside.gunsight(hud, self.mount, self._within_the_cone(hud.moment), self.on_target(hud.moment))

    def _within_the_cone(self, moment: Moment) -> list[int]:
        """Of the hulls that fire control tracks: the captain's mark, and the nearest foes."""
        cast, ships = moment.cast, moment.now.ships
        foes = np.flatnonzero(cast.capitals & (ships.hull > 0) & np.not_equal(cast.sides, cast.sides[self.index]))
        lines = ships.position - ships.position[self.index]
        tracked = [ships.target[self.index], *foes[np.argsort(np.linalg.norm(lines[foes], axis=-1))[:WATCHED]]]
        bears = unit(lines) @ (self._gun.axis @ moment.axes[self.index]) >= np.cos(radians(self._gun.cone))
        return [int(ship) for ship in dict.fromkeys(tracked) if ship in foes and bears[ship]]

    def _line_to(self, moment: Moment, ship: int) -> np.ndarray:
        perch = gunners_perch(moment.cast.model_of(self.index), self.mount) @ moment.axes[self.index]
        return np.asarray(moment.now.ships.position[ship] - moment.now.ships.position[self.index] - perch)
