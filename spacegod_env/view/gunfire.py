"""Capitals' guns: beams, slugs and plasma from the muzzle to where they strike, and point defence."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import Frame
from spacegod_env.view import palette
from spacegod_env.view.cameras import Eye
from spacegod_env.view.hulls import PATCHES, PLATING, half_sizes, muzzles, patch_at
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment, axes_of, readings
from spacegod_env.view.puffs import FIRE, FLARE, rows_of

Vertices = tuple[np.ndarray, np.ndarray]  # of ribbons, and of discs


class Looks(NamedTuple):
    colour: palette.Colour | None  # None for its side's
    pixels: float  # across, at the least
    seconds: float  # for which a beam burns; for a shot that travels, those of its flight that its tail shows
    travels: bool = False


LOOKS = {
    "laser": Looks(None, 2.0, 0.8),
    "phaser": Looks((1.0, 0.72, 0.15), 2.6, 1.0),
    "sweep": Looks((0.9, 0.65, 0.2), 1.0, 0.9),
    "lance": Looks((0.8, 0.55, 1.0), 5.0, 1.6),
    "slug": Looks((0.85, 0.92, 1.0), 2.0, 0.16, travels=True),
    "plasma": Looks((0.3, 1.0, 0.35), 4.5, 0.22, travels=True),
}
KINDS = list(LOOKS)
PIXELS, SECONDS, TRAVELS = (np.array([each[column] for each in LOOKS.values()]) for column in (1, 2, 3))

BOLT = np.dtype(
    [
        *((name, "i4") for name in ("shooter", "target", "kind")),
        *((name, "f4") for name in ("born", "flight", "size")),  # s, s and m
        *((name, "3f4") for name in ("muzzle", "spot", "aside", "colour")),  # the first two in their hulls' frames
        *((name, "?") for name in ("hit", "shielded")),
    ]
)
FLIES_ON, FLASH = 1.5, 0.9  # s for which a miss is still seen, and a hit
STAGGER = 0.25  # s over which a second's shots are spread, or a fleet would fire on one beat
HOLED = 0.02  # share of a stock field below which a hit is shown on the plating
SPARKS = unit(np.random.default_rng(5).normal(size=(6, 3)))
TRACERS, TRACER_RATE = 3, 2.5  # in the air at once for each thing that point defence fires on, and flights a second
MOST_DEFENDED = 60  # of those things, the nearest to the eye


class Guns:
    def __init__(self, cast: Cast, shutter: float) -> None:
        self._cast, self._shutter, self._halves = cast, min(shutter, 1.0), half_sizes(cast)
        self._sides, self._liveries = np.array(cast.sides), palette.of_sides(cast.sides)
        self._muzzles = [muzzles(model) for model in cast.models]
        self._fired: WeakKeyDictionary[Frame, np.ndarray] = WeakKeyDictionary()

    def vertices(self, moment: Moment, eye: Eye) -> Iterator[Vertices]:
        if moment.now.gunfire is None:
            return
        fired = [np.zeros(0, BOLT)]
        for early, late in moment.lately():
            if late not in self._fired:
                self._fired[late] = self._bolts(early, late)
            fired.append(self._fired[late])
        bolts = np.concatenate([each for each in fired if len(each)] or fired[:1], dtype=BOLT)
        age = moment.now.seconds - bolts["born"]
        bolts = bolts[(age >= 0) & (age < bolts["flight"] + max(FLIES_ON, *SECONDS))]
        travels = TRAVELS[bolts["kind"]]
        yield self._beams(bolts[~travels], moment, eye)
        yield self._slugs(bolts[travels], moment, eye)
        yield self._flashes(bolts[bolts["hit"]], moment, eye)
        yield self._point_defence(moment, eye)

    def _bolts(self, early: Frame, late: Frame) -> np.ndarray:
        """Those fired between two frames."""
        cast, fire, ships = self._cast, late.gunfire, late.ships
        assert fire is not None
        if fire.age > 1.5 * cast.period:
            return np.zeros(0, BOLT)
        born = float(late.seconds - fire.age)
        dice, bolts = np.random.default_rng(abs(round(born))), []
        # Drawn for every gun, so that a shot looks the same whichever others were fired with it.
        delay, fall = dice.random(fire.target.shape[1]) * STAGGER, dice.normal(size=(*fire.target.shape, 3))
        fields, axes = np.array([readings(cast, early, f"field.{name}") for name in PATCHES]), axes_of(late)
        for row, hull in np.argwhere(fire.target >= 0):
            shooter, target, hit = hull + fire.first, fire.target[row, hull], fire.hit[row, hull]
            if row >= len(guns := cast.model_of(shooter).guns):
                continue
            gun, half, line = guns[row], self._halves[target], ships.position[shooter] - ships.position[target]
            kind = "sweep" if fire.wide[row, hull] else gun.looks
            point = unit(unit(axes[target] @ line / half) + 0.45 * fall[row, hull])
            shielded = fields[patch_at(point), target] > HOLED
            bolt = rows_of(BOLT, 1, shooter=shooter, target=target, kind=KINDS.index(kind), hit=hit, shielded=shielded)
            bolt["born"], bolt["flight"] = born + delay[hull], np.linalg.norm(line) / gun.speed
            bolt["muzzle"] = self._muzzles[cast.members[shooter].model][row]
            bolt["spot"] = point * half * (1.0 if shielded else PLATING)
            bolt["aside"] = unit(np.cross(line, axes[target, 0]) * fall[row, hull, 0]) * (2.5 * half[1] + 60)
            bolt["size"] = gun.damage**0.5 * (0.3 if kind == "sweep" else 1.0)
            bolt["colour"] = LOOKS[kind].colour or 0.15 + self._liveries[shooter]
            bolts.append(bolt)
        return np.concatenate(bolts, dtype=BOLT) if bolts else np.zeros(0, BOLT)

    def _shown_age(self, age: np.ndarray, brightest: np.ndarray | float) -> np.ndarray:
        """A picture with a slow shutter shows what has flashed since the last, at its brightest."""
        return np.asarray(np.where(age > brightest, np.maximum(age - self._shutter, brightest), age))

    def _beams(self, bolts: np.ndarray, moment: Moment, eye: Eye) -> Vertices:
        life = SECONDS[bolts["kind"]]
        spent = self._shown_age(moment.now.seconds - bolts["born"], 0.3 * life) / life
        bolts, spent = bolts[spent < 1], spent[spent < 1, None]
        kinds, miss = bolts["kind"][:, None], ~bolts["hit"][:, None]
        start = moment.on_hull(bolts["shooter"], bolts["muzzle"])
        # A beam sweeps onto its mark, but a lance is there all at once and a wide one never settles.
        off = np.clip(1 - spent / 0.25, 0.0, 1.0) * (kinds != KINDS.index("lance")) * 0.5
        off = np.where(kinds == KINDS.index("sweep"), 0.3 * np.sin(40 * spent), off) + miss
        end = moment.on_hull(bolts["target"], bolts["spot"]) + bolts["aside"] * off
        end = np.where(miss, start + 1.7 * (end - start), end)
        light = bolts["colour"] * np.minimum(8 * spent + 0.3, 1.0) * np.sqrt(1 - spent)
        colours, ends = np.stack([light, light * ~miss], axis=1), np.stack([start, end], axis=1)
        pixels, size = PIXELS[bolts["kind"]], bolts["size"]
        halo, core = (
            _lines(eye, ends, size * share, pixels * share, colours * glow) for share, glow in ((2, 0.3), (0.6, 1.2))
        )
        return np.vstack([halo, core]), eye.discs(start, 3 * size, light, least=4.0)

    def _slugs(self, bolts: np.ndarray, moment: Moment, eye: Eye) -> Vertices:
        age, tail = moment.now.seconds - bolts["born"], np.maximum(SECONDS[bolts["kind"]], 0.6 * self._shutter)
        last = bolts["flight"] + FLIES_ON * ~bolts["hit"]
        bolts, age, tail, last = (each[age - tail < last] for each in (bolts, age, tail, last))
        velocity, flight = moment.now.ships.velocity, np.maximum(bolts["flight"], 1e-3)
        muzzle = moment.on_hull(bolts["shooter"], bolts["muzzle"])
        start = muzzle - velocity[bolts["shooter"]] * age[:, None]
        end = moment.on_hull(bolts["target"], bolts["spot"]) + velocity[bolts["target"]] * (flight - age)[:, None]
        end += bolts["aside"] * ~bolts["hit"][:, None]
        shares = np.stack([np.minimum(age, last), np.maximum(age - tail, 0.0)], axis=1) / flight[:, None]
        ends = start[:, None] + shares[..., None] * (end - start)[:, None]
        light = bolts["colour"] * np.clip(1 - (age - flight) / FLIES_ON, 0.0, 1.0)[:, None]
        size, plasma = bolts["size"], bolts["kind"] == KINDS.index("plasma")
        heads = eye.discs(ends[:, 0], size * (1.5 + 2.5 * plasma), light * (age < last)[:, None], least=5.0)
        flashes = eye.discs(muzzle, 5 * size, light * np.clip(1 - age / 0.3, 0.0, 1.0)[:, None], least=5.0)
        streaks = _lines(eye, ends, size * (0.5 + plasma), PIXELS[bolts["kind"]], light[:, None] * [[1.0], [0.0]])
        return streaks, np.vstack([heads, flashes])

    def _flashes(self, bolts: np.ndarray, moment: Moment, eye: Eye) -> Vertices:
        """A field flares widely. Plating burns, and throws sparks."""
        spent = self._shown_age(moment.now.seconds - bolts["born"] - bolts["flight"], 0.2) / FLASH
        bolts, spent = (each[(spent >= 0) & (spent < 1)] for each in (bolts, spent))
        at, bare = moment.on_hull(bolts["target"], bolts["spot"]), ~bolts["shielded"]
        radii, light = bolts["size"] * (4 + 7 * np.sqrt(spent)), (1 - spent)[:, None]
        sparks = at[bare, None] + SPARKS * (22 * bolts["size"] * spent)[bare, None, None]
        sparks, each = sparks.reshape(-1, 3), np.repeat(np.flatnonzero(bare), len(SPARKS))
        discs = (
            eye.discs(at, radii * np.where(bare, 1.0, 1.7), np.where(bare[:, None], FIRE, palette.SHIELD) * light, 6.0),
            eye.discs(at, 0.4 * radii, light**2 * np.ones(3)),
            eye.discs(sparks, bolts["size"][each], light[each] * FLARE, least=1.5),
        )
        return np.empty((0, 7)), np.vstack(discs)

    def _point_defence(self, moment: Moment, eye: Eye) -> Vertices:
        """Tracers to each hostile round or craft, from the nearest hull that reaches it."""
        now, fire = moment.now, moment.now.gunfire
        assert fire is not None
        hulls = fire.first + np.arange(len(fire.defence))
        craft = np.setdiff1d(np.flatnonzero(now.ships.hull > 0), hulls)
        things = [(now.ships.position[craft], craft)] + [
            (shots.position[shots.flying], np.nonzero(shots.flying)[1] + (shots.first or 0))
            for kind, shots in now.shots.items()
            if shots.to_go is not None or kind == "torpedo"
        ]
        at, owners = map(np.concatenate, zip(*things, strict=True))
        gaps = np.linalg.norm(at[:, None] - now.ships.position[hulls], axis=-1) - self._halves[hulls, 1]
        firing = (gaps < fire.defence) & (fire.defence > 0) & (self._sides[owners, None] != self._sides[hulls])
        engaged = np.flatnonzero(firing.any(axis=1) & ~np.asarray(now.over))
        engaged = engaged[np.argsort(np.linalg.norm(at[engaged] - eye.position, axis=-1))[:MOST_DEFENDED]]
        guard = np.repeat(hulls[np.where(firing, gaps, np.inf)[engaged].argmin(axis=1)], TRACERS)
        turns = now.seconds * TRACER_RATE + np.tile(np.arange(TRACERS) / TRACERS, len(engaged)) + 0.37 * guard
        share, start = turns[:, None] % 1, now.ships.position[guard]
        line = np.repeat(at[engaged], TRACERS, axis=0) - start
        stray = SPARKS[(turns * TRACERS - share[:, 0] * (TRACERS - 1)).round().astype(int) % len(SPARKS)]
        line = line + 0.025 * np.linalg.norm(line, axis=-1, keepdims=True) * stray
        ends = start[:, None] + np.stack([share, np.maximum(share - 0.1, 0.0)], axis=1) * line[:, None]
        light = 0.3 + 0.7 * self._liveries[guard]
        flak = eye.discs(start + line, np.full(len(guard), 14.0), np.clip(0.7 - 2 * share, 0.0, 1.0) * FLARE, least=2.0)
        return eye.ribbons(ends, np.array(1.5), light[:, None] * [[1.0], [0.1]]), flak


def _lines(eye: Eye, ends: np.ndarray, widths: np.ndarray, pixels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Ribbons at least `pixels` wide. Each is jointed where it passes the eye, or there it would be far too wide."""
    start, span = ends[:, 0], ends[:, 1] - ends[:, 0]
    share = np.clip(((eye.position - start) * span).sum(-1) / ((span * span).sum(-1) + 1e-9), 0.01, 0.99)[:, None]

    def jointed(pairs: np.ndarray) -> np.ndarray:
        joint = pairs[:, 0] + share * (pairs[:, 1] - pairs[:, 0])
        return np.concatenate([np.stack([pairs[:, 0], joint], axis=1), np.stack([joint, pairs[:, 1]], axis=1)])

    ends = jointed(ends)
    least = np.linalg.norm(ends - eye.position, axis=-1) * np.tile(pixels, 2)[:, None] / eye.focus
    return eye.ribbons(ends, np.clip(np.tile(widths, 2)[:, None], least, 4 * least), jointed(colours))
