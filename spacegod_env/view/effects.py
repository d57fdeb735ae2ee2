"""Fire and light. What lingers is worked out from the frames gone by, so a replay looks the same after a seek."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import Frame
from spacegod_env.view import palette
from spacegod_env.view.cameras import Eye
from spacegod_env.view.hulls import nozzles
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment, readings

# A puff is a glow that drifts, swells and fades. One that rides a seat is placed from that ship.
FADING = [("born", "f4"), ("life", "f4"), ("colour", "3f4")]
PUFF = np.dtype([*FADING, ("at", "3f4"), ("drift", "3f4"), ("radii", "2f4"), ("rides", "i4")])
STREAK = np.dtype([*FADING, ("ends", "(2,3)f4"), ("width", "f4")])

HOMING = {"missile": 2.5, "torpedo": 5.0}  # m across the flame; any other kind of shot is a tracer
FIRE, WHITE_HOT, SMOKE, FLARE = (1.0, 0.5, 0.15), (1.0, 0.95, 0.8), (0.42, 0.4, 0.38), (1.0, 0.9, 0.55)
HARD_PUSH = 50.0  # m/s² at which a plume is at its longest, for a hull that does not read its own drive
WAKE_FROM = 150.0  # m from the eye within which wakes fade out, or a ship's own would fill the picture


def _rows(kind: np.dtype[Any], count: int, **columns: Any) -> np.ndarray:
    rows = np.zeros(count, kind)
    for name, values in ({"rides": -1} | columns if kind is PUFF else columns).items():
        rows[name] = values
    return rows


class Effects:
    def __init__(self, cast: Cast, shutter: float) -> None:
        """`shutter` is the seconds of flight that a tracer shows."""
        self._cast, self._shutter, self._liveries = cast, shutter, palette.of_sides(cast.sides)
        self._lengths = np.array([cast.model_of(seat).length for seat in range(len(cast.members))])
        drives = [nozzles(cast.model_of(seat)) for seat in range(len(cast.members))]
        self._nozzles, self._owners = np.concatenate(drives), np.repeat(np.arange(len(drives)), list(map(len, drives)))
        self._left_by: WeakKeyDictionary[Frame, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
        self._latest: Frame | None = None
        self._puffs, self._streaks, self._burn = np.zeros(0, PUFF), np.zeros(0, STREAK), 0 * self._lengths

    def vertices(self, moment: Moment, eye: Eye, unseen: int | None) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Of ribbons, and of discs. `unseen` is the seat that the eye is inside."""
        if moment.past[-1] is not self._latest:
            self._recall(moment)
        shown = (moment.now.ships.hull > 0) & (np.arange(len(self._lengths)) != unseen)
        lingering = self._trails(moment.now, eye), self._lingering(moment.now, eye, shown)
        ribbons, discs = zip(lingering, self._plumes(moment, eye, shown), *self._shots(moment, eye), strict=True)
        return list(ribbons), list(discs)

    def _recall(self, moment: Moment) -> None:
        left = [(np.zeros(0, PUFF), np.zeros(0, STREAK))]
        for early, late in pairwise(moment.past):
            if late not in self._left_by:
                puffs = np.concatenate([left[0][0], *self._events(early, late)])
                self._left_by[late] = puffs, np.concatenate(list(self._tracks(early, late)))
            left.append(self._left_by[late])
        self._puffs, self._streaks = (np.concatenate(each, dtype=each[0].dtype) for each in zip(*left, strict=True))
        self._latest, self._burn = moment.past[-1], self._throttles(moment)

    def _throttles(self, moment: Moment) -> np.ndarray:
        """(seats,) from an idle 0 to 1, and to 2 under boost."""
        early, late = moment.past[-min(len(moment.past), 2)], moment.past[-1]
        push = ((late.ships.velocity - early.ships.velocity) * moment.axes[:, 0]).sum(-1) / self._cast.period
        boosting = readings(self._cast, late, "flight.boost") < readings(self._cast, early, "flight.boost")
        most = readings(self._cast, late, "drive.thrust")
        burn: np.ndarray = np.clip(push / np.where(most > 0, most, HARD_PUSH), 0.0, 1.0) + boosting
        return burn

    def _events(self, early: Frame, late: Frame) -> Iterator[np.ndarray]:
        was, ships, born = early.ships, late.ships, late.seconds
        dice = np.random.default_rng(round(float(born) / self._cast.period))

        def sparks(count: int, at: Any, drift: Any, speed: float, **looks: Any) -> np.ndarray:
            scatter = unit(dice.normal(size=(count, 3))) * dice.uniform(0.3, 1, (count, 1)) * speed
            return _rows(PUFF, count, born=born, at=at, drift=drift + scatter, **looks)

        thrown = readings(self._cast, late, "flare.left") < readings(self._cast, early, "flare.left")
        for seat in np.flatnonzero((ships.shield < was.shield) | (ships.hull < was.hull) | thrown):
            at, drift, size = ships.position[seat], ships.velocity[seat], self._lengths[seat]
            if thrown[seat]:
                yield sparks(7, at, 0.6 * drift, 45, life=2.8, radii=(5, 2), colour=FLARE)
            if ships.hull[seat] <= 0 < was.hull[seat]:
                yield sparks(1, at, drift, 0, life=0.5, radii=(2 * size, 5 * size), colour=WHITE_HOT)
                yield sparks(
                    9, at, drift, 2.8 * size, life=dice.uniform(1, 2.4, 9), radii=(size, 2 * size), colour=FIRE
                )
                yield sparks(40, at, drift, 8 * size, life=dice.uniform(1, 2.8, 40), radii=(2, 0.6), colour=FLARE)
            elif ships.hull[seat] < was.hull[seat]:
                yield sparks(1, 0, 0, 0, life=0.25, radii=(0.4 * size, 0.7 * size), colour=FIRE, rides=seat)
                yield sparks(7, 0, 0, 3 * size, life=0.5, radii=(0.9, 0.3), colour=FLARE, rides=seat)
            elif ships.shield[seat] < was.shield[seat]:
                yield sparks(1, 0, 0, 0, life=0.3, radii=(0.8 * size, size), colour=palette.SHIELD, rides=seat)
        for kind in HOMING.keys() & late.shots.keys():
            for at in early.shots[kind].position[early.shots[kind].flying & ~late.shots[kind].flying]:
                yield sparks(3, at, 0, 15, life=0.6, radii=np.multiply((4, 9), HOMING[kind]), colour=FIRE)

    def _tracks(self, early: Frame, late: Frame) -> Iterator[np.ndarray]:
        """Each ship's wake, and each missile's smoke."""
        flying = (late.ships.hull > 0) & (len(late.shots) > 0)
        ends = np.stack([early.ships.position[flying], late.ships.position[flying]], axis=1)
        colours = 0.45 * self._liveries[flying]
        yield _rows(STREAK, len(ends), born=late.seconds, life=2.0, ends=ends, width=1.5, colour=colours)
        for kind in HOMING.keys() & late.shots.keys():
            shots = late.shots[kind]
            at, step = shots.position[shots.flying], shots.velocity[shots.flying] * self._cast.period
            ends = np.stack([at - step, at], axis=1)
            yield _rows(STREAK, len(ends), born=late.seconds, life=1.2, ends=ends, width=HOMING[kind], colour=SMOKE)

    def _lingering(self, now: Frame, eye: Eye, shown: np.ndarray) -> np.ndarray:
        puffs = self._puffs
        puffs = puffs[(now.seconds - puffs["born"] < puffs["life"]) & ((puffs["rides"] < 0) | shown[puffs["rides"]])]
        age = np.maximum(now.seconds - puffs["born"], 0.0)[:, None]
        spent, riding = age / puffs["life"][:, None], puffs["rides"][:, None] >= 0
        at = puffs["at"] + puffs["drift"] * age + now.ships.position[puffs["rides"]] * riding
        radii = puffs["radii"][:, 0] + np.sqrt(spent[:, 0]) * (puffs["radii"][:, 1] - puffs["radii"][:, 0])
        return eye.discs(at, radii, puffs["colour"] * (1 - spent), least=1.5)

    def _trails(self, now: Frame, eye: Eye) -> np.ndarray:
        streaks = self._streaks[now.seconds - self._streaks["born"] < self._streaks["life"]]
        age = now.seconds - streaks["born"][:, None] + [self._cast.period, 0.0]
        # A wake grows in over a period, so its head does not jump at each frame.
        light = np.clip(1 - age / streaks["life"][:, None], 0.0, 1.0) * np.clip(age / self._cast.period, 0.0, 1.0)
        light *= np.clip(np.linalg.norm(streaks["ends"] - eye.position, axis=-1) / WAKE_FROM - 0.4, 0.0, 1.0)
        return eye.ribbons(streaks["ends"], streaks["width"][:, None], streaks["colour"][:, None] * light[..., None])

    def _plumes(self, moment: Moment, eye: Eye, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        owners, drives = self._owners[shown[self._owners]], self._nozzles[shown[self._owners]]
        axes, burn, radii = moment.axes[owners], self._burn[owners], drives[:, 3]
        roots = moment.now.ships.position[owners] + (drives[:, None, :3] @ axes)[:, 0]
        tips = roots - axes[:, 0] * (self._lengths[owners] * (0.15 + 0.28 * burn))[:, None]
        flame = (0.35 + 0.65 * self._liveries[owners]) * (0.75 + 0.2 * burn[:, None])
        return (
            eye.ribbons(np.stack([roots, tips], 1), np.outer(radii, [1.8, 0.0]), flame[:, None] * [[0.9], [0.1]]),
            eye.discs(roots - axes[:, 0] * radii[:, None], radii * (2.4 + 0.6 * burn), flame, least=3.0),
        )

    def _shots(self, moment: Moment, eye: Eye) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        ships = moment.now.ships
        for kind, shots in moment.now.shots.items():
            if not (seen := shots.flying | shots.fresh).any():
                continue
            owners, heads = np.nonzero(seen)[1], shots.position[seen]
            speed = shots.velocity[seen] - ships.velocity[owners]
            # A streak reaches back no further than the muzzle.
            flown = np.linalg.norm(heads - ships.position[owners], axis=-1, keepdims=True) - self._lengths[owners, None]
            shown = np.linalg.norm(speed, axis=-1, keepdims=True) * (
                self._cast.period if kind in HOMING else self._shutter
            )
            ends = np.stack([heads, heads - unit(speed) * np.clip(flown, 0.0, shown)], axis=1)
            colours = np.tile(WHITE_HOT, (len(heads), 1)) if kind in HOMING else 0.35 + self._liveries[owners]
            width = np.full(len(heads), HOMING.get(kind, 0.9))
            yield (
                eye.ribbons(ends, np.outer(width, [1.0, 0.0]), colours[:, None] * [[1.0], [0.4]]),
                eye.discs(heads, 2 * width, colours, least=7.0 if kind in HOMING else 4.0),
            )
