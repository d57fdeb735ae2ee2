"""What becomes of a capital: it burns, strikes its colours, is taken, or breaks in two as its escape pods scatter."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from panda3d import core as p3d
from scipy.spatial.transform import Rotation

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import IN_ACTION, STRUCK, TAKEN, WRECKED, Frame
from spacegod_env.view import palette
from spacegod_env.view.cameras import Eye
from spacegod_env.view.hulls import PLATING, build_hull, half_sizes, halved
from spacegod_env.view.meshes import placing, unit
from spacegod_env.view.moments import Moment
from spacegod_env.view.puffs import FIRE, FLARE, WHITE_HOT, burst

WHITE_FLAG, CHARRED = np.ones(3), 0.6  # a livery, and the share of its colours that a wreck keeps
PARTING, TUMBLE = 9.0, 0.06  # m/s and rad/s of each half
BURNS_OUT = 45.0  # s
POD_SPEED, MOST_PODS = 45.0, 48  # m/s at most, and those drawn for one hull
SCARS = 12  # fires on a hull that is all but gone

_DICE = np.random.default_rng(11)
WAYS, PHASES = unit(_DICE.normal(size=(MOST_PODS, 3))), _DICE.random(MOST_PODS)


class Hulks:
    """The capitals that are out of the fight and still on the field."""

    def __init__(self, cast: Cast, solids: p3d.NodePath) -> None:
        self._cast, self._solids, self._halves = cast, solids, half_sizes(cast)
        self._pieces, self._shown = cache(self._built), list[p3d.NodePath]()

    def show(self, moment: Moment, eye: Eye) -> list[np.ndarray]:
        """Returns the vertices of discs: fires, and the pods' beacons."""
        for piece in self._shown:
            piece.hide()
        self._shown, now, discs = [], moment.now, []
        if now.fortunes is None:
            return []
        for seat in np.flatnonzero(self._cast.capitals & (now.fortunes.state >= STRUCK)).tolist():
            state, since = int(now.fortunes.state[seat]), max(float(now.fortunes.since[seat]), 0.0)
            poses = [(moment.axes[seat], now.ships.position[seat])]
            if state == WRECKED:
                poses = [self._adrift(moment, seat, end, since) for end in (1, -1)]
                discs += [self._embers(eye, seat, at, since) for _, at in poses]
                discs.append(self._pods(moment, eye, seat, int(now.fortunes.pods[seat]), since))
            for piece, (axes, at) in zip(self._pieces(seat, state), poses, strict=True):
                piece.show()
                piece.set_mat(placing(axes, at - eye.position))
                self._shown.append(piece)
        return [*discs, self._scars(moment, eye)]

    def _built(self, seat: int, state: int) -> list[p3d.NodePath]:
        model, side = self._cast.model_of(seat), self._cast.sides[seat]
        if state == WRECKED:
            pieces = [build_hull(halved(model, end), palette.of_sides([side])[0], CHARRED) for end in (1, -1)]
        else:
            pieces = [build_hull(model, palette.of_sides([1 - side])[0] if state == TAKEN else WHITE_FLAG)]
        return [piece.copy_to(self._solids) for piece in pieces]

    def _adrift(self, moment: Moment, seat: int, end: int, since: float) -> tuple[np.ndarray, np.ndarray]:
        """The axes of the bow or the stern, which turns about its own middle, and where its broken end is."""
        axes, middle = moment.axes[seat], end * self._halves[seat, 0] / 2
        turned = Rotation.from_rotvec(WAYS[(2 * seat + (end > 0)) % len(WAYS)] * TUMBLE * since).as_matrix().T @ axes
        centre = moment.now.ships.position[seat] + axes[0] * (middle + end * PARTING * since)
        return turned, centre - turned[0] * middle

    def _embers(self, eye: Eye, seat: int, at: np.ndarray, since: float) -> np.ndarray:
        beam, light = self._halves[seat, 1], max(1 - since / BURNS_OUT, 0.0) * _flicker(since, 4)
        return eye.discs(at + 0.5 * beam * WAYS[:4], np.full(4, 1.1 * beam), np.outer(light, FIRE))

    def _pods(self, moment: Moment, eye: Eye, seat: int, count: int, since: float) -> np.ndarray:
        ways, phases = WAYS[:count], PHASES[:count]
        at = moment.now.ships.position[seat] + ways * (
            self._halves[seat, 1] + POD_SPEED * since * phases[:, None] ** 0.5
        )
        blink = 0.35 + 0.65 * ((since / 1.5 + 7 * phases) % 1 < 0.3)
        return eye.discs(at, np.full(len(at), 9.0), np.outer(blink, palette.GOOD), least=2.2)

    def _scars(self, moment: Moment, eye: Eye) -> np.ndarray:
        """Fires break out as a hull falls."""
        hull = moment.now.ships.hull
        seats, scars = np.nonzero(
            (self._cast.capitals & (hull > 0))[:, None] & (hull[:, None] < np.arange(SCARS) / SCARS)
        )
        at = moment.on_hull(seats, WAYS[(scars + seats) % len(WAYS)] * self._halves[seats] * PLATING)
        light = np.outer(_flicker(moment.now.seconds, SCARS)[scars], FIRE)
        return eye.discs(at, 0.5 * self._halves[seats, 1], light, least=0.0)


def _flicker(seconds: float, count: int) -> np.ndarray:
    return np.asarray(0.75 + 0.25 * np.sin(seconds * (5 + 9 * PHASES[:count]) + np.arange(count)))


def explosions(cast: Cast, early: Frame, late: Frame, dice: np.random.Generator) -> Iterator[np.ndarray]:
    """Puffs for each capital that is wrecked between two frames: a flash, and blasts that run along its keel."""
    if early.fortunes is None or late.fortunes is None:
        return
    lost = cast.capitals & (early.fortunes.state == IN_ACTION) & (late.fortunes.state == WRECKED)
    for seat in np.flatnonzero(lost).tolist():
        at, drift, length = late.ships.position[seat], late.ships.velocity[seat], cast.model_of(seat).length
        keel = Rotation.from_quat(late.ships.attitude[seat], scalar_first=True).apply([length / 2, 0, 0])
        delays, born = dice.uniform(0, 2, 14), late.seconds
        along = at + np.outer(delays / 2 * dice.choice([-1, 1], 14), keel) + np.outer(delays, drift)
        yield burst(dice, 1, at, drift, 0, born=born, life=1.4, radii=(length, 1.8 * length), colour=WHITE_HOT)
        radii = 0.12 * length, 0.45 * length
        yield burst(dice, 14, along, drift, 0.06 * length, born=born + delays, life=3.2, radii=radii, colour=FIRE)
        lives, radii = dice.uniform(2, 5, 60), (0.02 * length, 0.006 * length)
        yield burst(dice, 60, at, drift, 0.5 * length, born=born, life=lives, radii=radii, colour=FLARE)
