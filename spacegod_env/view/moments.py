"""A moment: any instant of an episode, between its frames or after the last, with the frames that led up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import Frame, Landmark, Ships, Shots

RECALL = 30  # frames of the past that can still show, as a trail or a fireball


@dataclass(frozen=True)
class Moment:
    cast: Cast
    past: Sequence[Frame]  # the last RECALL whole frames, oldest first
    now: Frame

    @staticmethod
    def among(cast: Cast, frames: Sequence[Frame], seconds: float) -> "Moment":
        """`frames` are a period apart."""
        index = int(np.clip((seconds - frames[0].seconds) / cast.period + 1e-3, 0, len(frames) - 1))
        past = frames[max(index + 1 - RECALL, 0) : index + 1]
        if index + 1 == len(frames):
            return Moment(cast, past, coasted(frames[-1], seconds))
        return Moment(cast, past, between(frames[index], frames[index + 1], seconds))

    @cached_property
    def axes(self) -> np.ndarray:
        """(seats, 3, 3): each hull's forward, right and down."""
        turns: np.ndarray = Rotation.from_quat(self.now.ships.attitude, scalar_first=True).as_matrix()
        return turns.swapaxes(1, 2)

    def has(self, name: str) -> bool:
        return name in self.cast.readings

    def reading(self, seat: int, name: str) -> float:
        return float(readings(self.cast, self.now, name)[seat])

    def vector(self, seat: int, name: str) -> np.ndarray:
        """A reading of three fields, turned into the world frame."""
        vector: np.ndarray = np.array([self.reading(seat, f"{name}.{axis}") for axis in "xyz"]) @ self.axes[seat]
        return vector


def readings(cast: Cast, frame: Frame, name: str) -> np.ndarray:
    """(seats,). As for a policy, a field that the task lacks reads as zero."""
    column: np.ndarray = frame.readings[:, cast.readings.index(name)] if name in cast.readings else 0 * frame.outcome
    return column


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
    return replace(
        early,
        seconds=seconds,
        readings=late.readings,
        ships=Ships(
            position=mix(was.position, ships.position),
            velocity=mix(was.velocity, ships.velocity),
            attitude=attitude / np.linalg.norm(attitude, axis=-1, keepdims=True),
            hull=was.hull,
            shield=was.shield,
            target=ships.target,
            lead=np.where((was.target == ships.target)[:, None], mix(was.lead, ships.lead), ships.lead),
        ),
        shots={
            kind: _flown(shots, -to_go, early.shots[kind].flying | shots.fresh) for kind, shots in late.shots.items()
        },
        landmarks={kind: moved(early.landmarks[kind], each) for kind, each in late.landmarks.items()},
    )


def coasted(last: Frame, seconds: float) -> Frame:
    """After a fight, the ships fly on while the fires burn out. A trial's hulls stay where they finished."""
    since = max(seconds - float(last.seconds), 0.0)
    if not since or not last.shots:
        return replace(last, seconds=last.seconds + since)
    ships = replace(last.ships, position=last.ships.position + last.ships.velocity * since)
    shots = {kind: _flown(each, since, each.flying & (since < 0.5)) for kind, each in last.shots.items()}
    return replace(last, seconds=seconds, ships=ships, shots=shots)


def _flown(shots: Shots, seconds: float, flying: np.ndarray) -> Shots:
    return Shots(shots.position + shots.velocity * seconds, shots.velocity, flying, shots.fresh & (seconds <= 0))
