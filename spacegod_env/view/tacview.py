"""An episode as Tacview's ACMI text, version 2.2. The world's x is north, its y east and its z down."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from scipy.spatial.transform import Rotation

from spacegod_env.core.cast import Cast
from spacegod_env.core.frames import Frame
from spacegod_env.view.effects import HOMING

ALTITUDE = 20_000.0  # m at which the origin is put, since Tacview has a ground
METRES_A_DEGREE = 111_120.0
COLOURS = "Blue", "Red", "Yellow", "Violet"
TYPES = "Air+FixedWing", "Air+Heavy+FixedWing"  # of a craft, and of a capital


def acmi_lines(cast: Cast, frames: Sequence[Frame]) -> Iterator[str]:
    yield from ("FileType=text/acmi/tacview", "FileVersion=2.2", "0,ReferenceTime=2000-01-01T12:00:00Z")
    yield f"0,Title={_text(cast.task)},DataSource=SpaceGod"
    numbers, known = count(1), dict[tuple[object, ...], int]()
    for frame in frames:
        yield f"#{frame.seconds:.2f}"
        present = dict(_objects(cast, frame))
        for key, (transform, properties) in present.items():
            introduction = "" if key in known else f",{properties}"
            known[key] = known.get(key) or next(numbers)
            yield f"{known[key]:x},T={transform}{introduction}"
        for key in [key for key in known if key not in present]:
            yield f"-{known.pop(key):x}"


def _objects(cast: Cast, frame: Frame) -> Iterator[tuple[tuple[object, ...], tuple[str, str]]]:
    """Each thing in flight: what tells it from the others, its transform and its properties."""
    ships, colours = frame.ships, [f"Color={COLOURS[side % len(COLOURS)]}" for side in cast.sides]
    turns = Rotation.from_quat(ships.attitude, scalar_first=True).as_matrix()
    yaws, rolls = np.arctan2(turns[:, 1, 0], turns[:, 0, 0]), np.arctan2(turns[:, 2, 1], turns[:, 2, 2])
    angles = np.degrees([rolls, -np.arcsin(turns[:, 2, 0].clip(-1, 1)), yaws]).T
    for seat in np.flatnonzero(ships.hull > 0).tolist():
        member, model = cast.members[seat], cast.model_of(seat)
        names = f"Name={_text(model.name)},Pilot={_text(member.pilot)},CallSign={_text(member.callsign)}"
        sizes = f"Length={model.length:g},Width={model.beam:g}"
        properties = f"Type={TYPES[int(cast.capitals[seat])]},{names},{sizes},{colours[seat]}"
        yield (seat,), (_transform(ships.position[seat], *angles[seat]), properties)
    for kind in sorted(HOMING.keys() & frame.shots.keys()):
        shots = frame.shots[kind]
        for place, seat in np.argwhere(shots.flying):
            north, east, down = shots.velocity[place, seat]
            pitch, yaw = np.degrees([np.arctan2(-down, np.hypot(north, east)), np.arctan2(east, north)])
            properties = f"Type=Weapon+Missile,Name={kind},{colours[seat + (shots.first or 0)]}"
            yield (kind, place, seat), (_transform(shots.position[place, seat], 0.0, pitch, yaw), properties)


def _transform(position: np.ndarray, roll: float, pitch: float, yaw: float) -> str:
    north, east, down = position.tolist()
    degrees = f"{east / METRES_A_DEGREE:.7f}|{north / METRES_A_DEGREE:.7f}"
    return (
        f"{degrees}|{ALTITUDE - down:.2f}|{roll:.1f}|{pitch:.1f}|{yaw % 360:.1f}|{east:.2f}|{north:.2f}|{yaw % 360:.1f}"
    )


def _text(words: str) -> str:
    """The format escapes a comma and a line break. It cannot escape a backslash, so that becomes a slash."""
    return "\\\n".join(words.replace("\\", "/").replace(",", "\\,").splitlines())
