"""A moment: any instant of an episode, between its frames or after the last, with the frames that led up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from spacegod_env.core.cast import Cast, Company, Gun
from spacegod_env.core.frames import Fortunes, Frame, Landmark, Ships, Shots

RECALL, LINGERS = 64, 6.0  # frames of the past that are kept, and s for which a slug or a fireball can still show
MOST_TURN = 1.5  # rad
DOGFIGHT = 0.1  # s between the frames of one


@dataclass(frozen=True)
class Moment:
    cast: Cast
    past: Sequence[Frame]  # the last RECALL whole frames, oldest first
    now: Frame
    coming: Frame | None = None  # the frame that `now` is on its way to

    @staticmethod
    def among(cast: Cast, frames: Sequence[Frame], seconds: float) -> "Moment":
        """`frames` are a period apart."""
        index = int(np.clip((seconds - frames[0].seconds) / cast.period + 1e-3, 0, len(frames) - 1))
        past = frames[max(index + 1 - RECALL, 0) : index + 1]
        if index + 1 == len(frames):
            return Moment(cast, past, coasted(frames[-1], seconds))
        return Moment(cast, past, between(frames[index], frames[index + 1], seconds), frames[index + 1])

    @cached_property
    def axes(self) -> np.ndarray:
        return axes_of(self.now)

    def lately(self) -> list[tuple[Frame, Frame]]:
        """Each pair of frames between which something happened that may show now."""
        frames = [*self.past[-2 - round(LINGERS / self.cast.period) :], self.coming]
        return list(pairwise(frame for frame in frames if frame is not None))

    def ship_of(self, seat: int) -> int:
        """The one that a seat looks out from."""
        return seat if self.now.fortunes is None else int(self.now.fortunes.aboard[seat])

    def on_hull(self, ships: np.ndarray, places: np.ndarray) -> np.ndarray:
        """In the world, from places in those ships' own frames."""
        return np.asarray(self.now.ships.position[ships] + (places[:, None] @ self.axes[ships])[:, 0])

    def guns(self, ship: int) -> list[tuple[Gun, float]]:
        """Each, and the seconds until it is loaded, which are below 0 if it is shot away."""
        if (fire := self.now.gunfire) is None or not 0 <= ship - fire.first < len(fire.defence):
            return []
        return list(zip(self.cast.model_of(ship).guns, fire.reloading[:, ship - fire.first].tolist(), strict=False))

    def has(self, name: str) -> bool:
        return any(name in company.readings for company in self.cast.companies)

    def observation(self, seat: int) -> np.ndarray:
        company = self.cast.company_of(seat)
        return np.asarray(_table(self.now, company)[seat - company.seats.start])

    def reading(self, seat: int, name: str) -> float:
        names = self.cast.company_of(seat).readings
        return float(self.observation(seat)[names.index(name)]) if name in names else 0.0

    def vector(self, seat: int, name: str) -> np.ndarray:
        """A reading of three fields, turned into the world frame."""
        vector: np.ndarray = np.array([self.reading(seat, f"{name}.{axis}") for axis in "xyz"]) @ self.axes[seat]
        return vector


def axes_of(frame: Frame) -> np.ndarray:
    """(seats, 3, 3): each hull's forward, right and down."""
    turns: np.ndarray = Rotation.from_quat(frame.ships.attitude, scalar_first=True).as_matrix()
    return turns.swapaxes(1, 2)


def _table(frame: Frame, company: Company) -> np.ndarray:
    table: np.ndarray = frame.readings if company.option is None else frame.posts[company.option]
    return table


def readings(cast: Cast, frame: Frame, name: str) -> np.ndarray:
    """(seats,). As for a policy, a field that a seat lacks reads as zero."""
    columns = [
        _table(frame, each)[:, each.readings.index(name)] if name in each.readings else np.zeros(len(each.seats))
        for each in cast.companies
    ]
    return np.concatenate(columns)


def between(early: Frame, late: Frame, seconds: float) -> Frame:
    """Things move smoothly. What a pilot has just done shows at once, and what it comes to shows when it is so."""
    share = float(np.clip((seconds - early.seconds) / (late.seconds - early.seconds), 0.0, 1.0))
    if share == 0:
        return early

    def mix(was: np.ndarray, will_be: np.ndarray) -> np.ndarray:
        return np.asarray(was + (will_be - was) * share)

    def moved(was: Landmark, will_be: Landmark) -> Landmark:
        """One that leaps, as a ring does when it is passed, stays until the later frame."""
        drifts = np.linalg.norm(will_be.position - was.position, axis=-1, keepdims=True) < was.radius[:, None]
        return replace(was, position=np.where(drifts, mix(was.position, will_be.position), was.position))

    was, ships, to_go = early.ships, late.ships, float(late.seconds - seconds)
    attitude = mix(
        was.attitude, ships.attitude * np.sign((was.attitude * ships.attitude).sum(-1, keepdims=True) + 1e-9)
    )
    now = replace(
        was,
        position=mix(was.position, ships.position),
        velocity=mix(was.velocity, ships.velocity),
        attitude=attitude / np.linalg.norm(attitude, axis=-1, keepdims=True),
        target=ships.target,
        lead=np.where((was.target == ships.target)[:, None], mix(was.lead, ships.lead), ships.lead),
    )
    if ships.spin is not None:
        now = replace(now, **_curved(was, ships, share, float(late.seconds - early.seconds)))
    return replace(
        early,
        seconds=seconds,
        readings=late.readings,
        posts=late.posts,
        gunfire=late.gunfire,
        fortunes=_aged(early.fortunes, float(seconds - early.seconds)),
        ships=now,
        shots={kind: _traced_back(early.shots[kind], shots, to_go, now) for kind, shots in late.shots.items()},
        landmarks={kind: moved(early.landmarks[kind], each) for kind, each in late.landmarks.items()},
    )


def _curved(was: Ships, will_be: Ships, share: float, span: float) -> dict[str, np.ndarray]:
    """The motion along cubics that keep the speeds and spins at both frames, so that neither is felt as a jolt."""

    def cubic(change: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far it has come and how fast it goes, from the whole change and the rates at each end."""
        square, cube = 3 * change - (2 * first + last) * span, (first + last) * span - 2 * change
        gone = share * (first * span + share * (square + share * cube))
        return gone, first + share * (2 * square + 3 * share * cube) / span

    start, end = (Rotation.from_quat(each.attitude, scalar_first=True) for each in (was, will_be))
    # A craft can turn right round between two frames, and its spin then says nothing of how it got there.
    spins = (
        spin * (MOST_TURN / np.maximum(np.linalg.norm(spin, axis=-1, keepdims=True) * span, MOST_TURN))
        for spin in map(np.asarray, (was.spin, will_be.spin))
    )
    turn, spin = cubic((start.inv() * end).as_rotvec(), *spins)
    gone, velocity = cubic(will_be.position - was.position, was.velocity, will_be.velocity)
    attitude = (start * Rotation.from_rotvec(turn)).as_quat(scalar_first=True)
    return {"position": was.position + gone, "velocity": velocity, "attitude": attitude, "spin": spin}


def _traced_back(early: Shots, late: Shots, seconds: float, ships: Ships) -> Shots:
    """The later frame's shots, as they were so many seconds before it."""
    shots = _flown(late, -seconds, early.flying | late.fresh)
    if late.to_go is not None or late.first is None:
        return shots
    # Frames may be further apart than a craft's round lives, so one is shown from its muzzle to the later frame.
    owners = slice(late.first, late.first + late.flying.shape[1])
    ahead = ((shots.position - ships.position[owners]) * (late.velocity - ships.velocity[owners])).sum(-1) > 0
    return replace(shots, flying=np.where(seconds > DOGFIGHT, late.flying & ahead, shots.flying | late.flying & ahead))


def coasted(last: Frame, seconds: float) -> Frame:
    """After a fight, the ships fly on while the fires burn out. A trial's hulls stay where they finished."""
    since = max(seconds - float(last.seconds), 0.0)
    if not since or not (last.shots or last.fortunes):
        return replace(last, seconds=last.seconds + since)
    ships = replace(last.ships, position=last.ships.position + last.ships.velocity * since)
    shots = {kind: _flown(each, since, each.flying & (since < 0.5)) for kind, each in last.shots.items()}
    return replace(last, seconds=seconds, ships=ships, shots=shots, fortunes=_aged(last.fortunes, since))


def _aged(fortunes: Fortunes | None, seconds: float) -> Fortunes | None:
    return fortunes and replace(fortunes, since=fortunes.since + seconds)


def _flown(shots: Shots, seconds: float, flying: np.ndarray) -> Shots:
    on_its_way = shots.to_go is None or shots.to_go > seconds
    fresh = shots.fresh & (seconds <= 0) & on_its_way
    return replace(shots, position=shots.position + shots.velocity * seconds, flying=flying & on_its_way, fresh=fresh)
