"""Fire and light. What lingers is worked out from the frames gone by, so a replay looks the same after a seek."""

from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import AWAY, Frame
from spacegod_env.view import palette
from spacegod_env.view.cameras import Eye
from spacegod_env.view.gunfire import Guns
from spacegod_env.view.hulls import nozzles
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment, readings
from spacegod_env.view.puffs import FIRE, FLARE, PUFF, SMOKE, STREAK, WHITE_HOT, burst, rows_of
from spacegod_env.view.wrecks import explosions

# Metres across the flame; any other kind of shot is a tracer.
HOMING = {"missile": 2.5, "torpedo": 5.0, "ship_missile": 9.0, "ship_torpedo": 16.0}
HOMING |= {"boarding_pod": 10.0, "breacher": 22.0, "shuttle": 12.0}
FLAMES = dict.fromkeys(("boarding_pod", "breacher", "shuttle"), palette.GOOD) | {"ship_torpedo": (1.0, 0.45, 0.75)}
TAIL = 0.1  # s of its flight that a flame shows, and the most that a tracer does
HARD_PUSH = 50.0  # m/s² at which a plume is at its longest, for a hull that does not read its own drive
WAKE_FROM = 150.0  # m from the eye within which wakes fade out, or a ship's own would fill the picture


class Effects:
    def __init__(self, cast: Cast, shutter: float) -> None:
        """`shutter` is the seconds of flight that a tracer shows."""
        self._cast, self._shutter, self._liveries = cast, shutter, palette.of_sides(cast.sides)
        self._span = min(cast.period, 1.0)  # s of flight that one streak covers
        self._lengths = np.array([cast.model_of(seat).length for seat in range(len(cast.members))])
        drives = [nozzles(cast.model_of(seat)) for seat in range(len(cast.members))]
        self._nozzles, self._owners = np.concatenate(drives), np.repeat(np.arange(len(drives)), list(map(len, drives)))
        self._left_by: WeakKeyDictionary[Frame, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
        self._guns, self._latest = Guns(cast, shutter), list[Frame | None]()
        self._puffs, self._streaks, self._burn = np.zeros(0, PUFF), np.zeros(0, STREAK), 0 * self._lengths

    def vertices(self, moment: Moment, eye: Eye, unseen: int | None) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Of ribbons, and of discs. `unseen` is the seat that the eye is inside."""
        if [moment.past[-1], moment.coming] != self._latest:
            self._recall(moment)
        shown = (moment.now.ships.hull > 0) & (np.arange(len(self._lengths)) != unseen)
        lingering = self._trails(moment.now, eye), self._lingering(moment.now, eye, shown)
        shots = *self._shots(moment, eye), *self._guns.vertices(moment, eye)
        ribbons, discs = zip(lingering, self._plumes(moment, eye, shown), *shots, strict=True)
        return list(ribbons), list(discs)

    def _recall(self, moment: Moment) -> None:
        left = [(np.zeros(0, PUFF), np.zeros(0, STREAK))]
        for early, late in moment.lately():
            if late not in self._left_by:
                puffs = np.concatenate([left[0][0], *self._events(early, late)])
                self._left_by[late] = puffs, np.concatenate(list(self._tracks(early, late)))
            left.append(self._left_by[late])
        self._puffs, self._streaks = (np.concatenate(each, dtype=each[0].dtype) for each in zip(*left, strict=True))
        self._latest, self._burn = [moment.past[-1], moment.coming], self._throttles(moment)

    def _throttles(self, moment: Moment) -> np.ndarray:
        """(seats,) from an idle 0 to 1, and to 2 under boost."""
        early, late = moment.past[-min(len(moment.past), 2)], moment.past[-1]
        push = ((late.ships.velocity - early.ships.velocity) * moment.axes[:, 0]).sum(-1) / self._cast.period
        boosting = readings(self._cast, late, "flight.boost") < readings(self._cast, early, "flight.boost")
        most = readings(self._cast, late, "drive.thrust")
        burn: np.ndarray = np.clip(push / np.where(most > 0, most, HARD_PUSH), 0.0, 1.0) + boosting
        way = readings(self._cast, late, "way.velocity.x") / np.maximum(
            readings(self._cast, late, "way.top_speed"), 1.0
        )
        return np.where(self._cast.capitals, np.clip(way, 0.0, 2.0), burn)

    def _events(self, early: Frame, late: Frame) -> Iterator[np.ndarray]:
        was, ships, born = early.ships, late.ships, late.seconds
        dice = np.random.default_rng(round(float(born) / self._cast.period))
        sparks = partial(burst, dice, born=born)
        yield from explosions(self._cast, early, late, dice)
        # A capital's hits are shown where they land, and a craft that is taken aboard has come to no harm.
        small = ~self._cast.capitals & (was.hull > 0) & (late.fortunes is None or late.fortunes.state != AWAY)
        thrown = readings(self._cast, late, "flare.left") < readings(self._cast, early, "flare.left")
        for seat in np.flatnonzero(small & ((ships.shield < was.shield) | (ships.hull < was.hull) | thrown)):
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
        for kind in sorted(HOMING.keys() & late.shots.keys()):
            before, shots, radii = early.shots[kind], late.shots[kind], np.multiply((4, 9), HOMING[kind])
            for place in map(tuple, np.argwhere((before.flying | shots.fresh) & ~shots.flying)):
                if shots.to_go is not None and (to_go := shots.to_go[place]) <= 0:
                    at = shots.position[place] + shots.velocity[place] * to_go
                    yield sparks(
                        4, at, 0, 90, born=born + to_go, life=1.6, radii=3 * radii, colour=FLAMES.get(kind, FIRE)
                    )
                elif before.flying[place]:
                    at = (before if shots.to_go is None else shots).position[place]
                    yield sparks(3, at, 0, 15, life=0.6, radii=radii, colour=FIRE)

    def _tracks(self, early: Frame, late: Frame) -> Iterator[np.ndarray]:
        """Each ship's wake, and each missile's smoke."""
        flying = (late.ships.hull > 0) & (early.ships.hull > 0) & ~self._cast.capitals & (len(late.shots) > 0)
        flying &= self._cast.period <= TAIL + 1e-3  # or a wake would cut every corner
        ends = np.stack([early.ships.position[flying], late.ships.position[flying]], axis=1)
        colours = 0.45 * self._liveries[flying]
        yield rows_of(STREAK, len(ends), born=late.seconds, life=2.0, ends=ends, width=1.5, colour=colours)
        for kind in HOMING.keys() & late.shots.keys():
            shots = late.shots[kind]
            at, step = shots.position[shots.flying], shots.velocity[shots.flying] * self._span
            ends, life = np.stack([at - step, at], axis=1), 1.2 if shots.to_go is None else 3.0
            yield rows_of(STREAK, len(ends), born=late.seconds, life=life, ends=ends, width=HOMING[kind], colour=SMOKE)

    def _lingering(self, now: Frame, eye: Eye, shown: np.ndarray) -> np.ndarray:
        puffs = self._puffs
        lit = (now.seconds > puffs["born"] - 1e-3) & (now.seconds - puffs["born"] < puffs["life"])
        puffs = puffs[lit & ((puffs["rides"] < 0) | shown[puffs["rides"]])]
        age = np.maximum(now.seconds - puffs["born"], 0.0)[:, None]
        spent, riding = age / puffs["life"][:, None], puffs["rides"][:, None] >= 0
        at = puffs["at"] + puffs["drift"] * age + now.ships.position[puffs["rides"]] * riding
        radii = puffs["radii"][:, 0] + np.sqrt(spent[:, 0]) * (puffs["radii"][:, 1] - puffs["radii"][:, 0])
        return eye.discs(at, radii, puffs["colour"] * (1 - spent), least=1.5)

    def _trails(self, now: Frame, eye: Eye) -> np.ndarray:
        streaks = self._streaks[now.seconds - self._streaks["born"] < self._streaks["life"]]
        streaks = streaks[now.seconds > streaks["born"] - self._span]
        age, (tail, head) = now.seconds - streaks["born"][:, None] + [self._span, 0.0], streaks["ends"].swapaxes(0, 1)
        # One that is still being laid reaches only as far as what lays it.
        ends = np.stack([tail, tail + (head - tail) * np.minimum(age[:, :1] / self._span, 1.0)], axis=1)
        light = np.clip(1 - age / streaks["life"][:, None], 0.0, 1.0)
        light *= np.clip(np.linalg.norm(ends - eye.position, axis=-1) / WAKE_FROM - 0.4, 0.0, 1.0)
        return eye.ribbons(ends, streaks["width"][:, None], streaks["colour"][:, None] * light[..., None])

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
            owners, heads = np.nonzero(seen)[1] + (shots.first or 0), shots.position[seen]
            speed = shots.velocity[seen] - ships.velocity[owners]
            # A streak reaches back no further than the muzzle.
            flown = np.linalg.norm(heads - ships.position[owners], axis=-1, keepdims=True) - self._lengths[owners, None]
            shown = np.linalg.norm(speed, axis=-1, keepdims=True) * (
                TAIL if kind in HOMING else min(self._shutter, TAIL)
            )
            ends = np.stack([heads, heads - unit(speed) * np.clip(flown, 0.0, shown)], axis=1)
            colours = (
                np.tile(FLAMES.get(kind, WHITE_HOT), (len(heads), 1))
                if kind in HOMING
                else 0.35 + self._liveries[owners]
            )
            width = np.full(len(heads), HOMING.get(kind, 0.9))
            yield (
                eye.ribbons(ends, np.outer(width, [1.0, 0.0]), colours[:, None] * [[1.0], [0.4]]),
                eye.discs(heads, 2 * width, colours, least=7.0 if kind in HOMING and shots.to_go is None else 4.0),
            )
