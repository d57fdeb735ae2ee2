"""The replay file: one episode's frames, the caller's actions, and snapshots from which it can be flown again.

It is a gzip stream of MAGIC and then records, each after its length: the header as JSON, then safetensors for each
frame. The stream is flushed after each, so a crash loses none that was written.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from spacegod_env.core.cast import Cast, Name
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import FORTUNES, Frame, frame_from, named
from spacegod_env.core.scenarios import Options

MAGIC, FORMAT = b"SpaceGod replay\n", 2
MOST_BYTES = 2**30  # unpacked
LENGTH = 4  # bytes
# Of a frame's arrays, by the last part of their names. Any other is of floats, and has no last axis.
COMPONENTS = dict.fromkeys(("position", "velocity", "lead", "facing", "spin"), (3,)) | {"attitude": (4,)}
KINDS = dict.fromkeys(("flying", "fresh", "playing", "over", "hit", "wide"), "b")
KINDS |= dict.fromkeys(("target", "first", "state", "aboard"), "i")

Arrays = dict[str, np.ndarray]


class Header(Options):
    format: int = FORMAT
    cast: Cast
    options: dict[str, Any]  # the task's, less its params, which the snapshots hold
    crews: dict[str, tuple[Any, tuple[int, ...]]]  # by option: its controller's name, if it has one, and its seats
    held: tuple[int, ...]  # the seats of the actions
    actions: tuple[Name, ...]  # their fields
    role: tuple[Name, int]  # and its version


@dataclass(frozen=True)
class Replay:
    header: Header
    frames: list[Frame]
    actions: list[np.ndarray]  # (held, fields) from each frame to the next; NaN where a crew flew
    snapshots: dict[int, Arrays]  # the state's leaves, by frame
    reliefs: list[np.ndarray] = field(
        default_factory=list
    )  # as `actions`, for every post's seats, if anyone could sit in

    @property
    def cast(self) -> Cast:
        return self.header.cast

    @property
    def whole(self) -> bool:
        return bool(self.frames[-1].over)


class ReplayWriter:
    def __init__(self, path: Path, header: Header) -> None:
        """It never writes over a file."""
        self.path, self._file, self._written = path, gzip.GzipFile(path, "xb", compresslevel=3), 0
        self._file.write(MAGIC)
        self._record(header.model_dump_json().encode())

    def add(self, frame: Frame, action: np.ndarray | None, relief: np.ndarray | None, snapshot: Arrays) -> None:
        """`action` and `relief` are those that led to the frame."""
        arrays = named({"frame": frame, "action": action, "relief": relief, "state": snapshot})
        self._record(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))

    def close(self) -> None:
        self._file.close()

    def _record(self, data: bytes) -> None:
        self._written += LENGTH + len(data)
        if self._written > MOST_BYTES:
            self.close()
            raise SpaceGodError(f"a replay holds at most {MOST_BYTES:,} bytes, so {self.path} ends here")
        self._file.write(len(data).to_bytes(LENGTH, "little") + data)
        self._file.flush()


def read_replay(path: str | PathLike[str]) -> Replay:
    try:
        return _parsed(_records(Path(path)))
    except OSError as error:
        raise SpaceGodError(f"cannot read replay {path}: {error.strerror}") from None
    except SpaceGodError as error:
        raise SpaceGodError(f"cannot read replay {path}: {error}") from None
    except (zlib.error, SafetensorError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise SpaceGodError(f"cannot read replay {path}: it is damaged") from None


def _records(path: Path) -> Iterator[bytes]:
    """Those that are whole."""
    with path.open("rb") as file:
        packed = file.read(2)
        if packed != b"\x1f\x8b":
            raise SpaceGodError("it is not a SpaceGod replay" if packed else "it is empty")
        # A power cut can leave zeros where the end was to go.
        packed = (packed + file.read(MOST_BYTES)).rstrip(b"\0")
    stream = zlib.decompressobj(wbits=31)
    if stream.decompress(packed, len(MAGIC)) != MAGIC:
        raise SpaceGodError("it is not a SpaceGod replay")
    data, at = stream.decompress(stream.unconsumed_tail, MOST_BYTES + 1), 0
    if len(data) > MOST_BYTES:
        raise SpaceGodError(f"it is over the limit of {MOST_BYTES:,} bytes, unpacked")
    while (end := at + LENGTH + int.from_bytes(data[at : at + LENGTH], "little")) <= len(data):
        yield data[at + LENGTH : end]
        at = end


def _parsed(records: Iterator[bytes]) -> Replay:
    if (first := next(records, None)) is None:
        raise SpaceGodError("it ends before its first frame")
    if (table := json.loads(first))["format"] > FORMAT:
        raise SpaceGodError(f"it is in format {table['format']}, from a later release; upgrade spacegod-env")
    replay, shapes = Replay(Header.parse(table, "its header"), [], [], {}), None
    for index, record in enumerate(records):
        arrays = load(record)
        frame, snapshot = (_under(prefix, arrays) for prefix in ("frame.", "state."))
        if shapes is None:
            _check(frame_from(frame), replay.header)
            shapes = {name: (array.shape, array.dtype) for name, array in frame.items()}
        if shapes != {name: (array.shape, array.dtype) for name, array in frame.items()}:
            raise ValueError("frames differ in shape")
        replay.frames.append(_sound(frame_from(frame), replay))
        if index:
            replay.actions.append(arrays["action"].reshape(len(replay.header.held), len(replay.header.actions)))
        if "relief" in arrays:
            replay.reliefs.append(arrays["relief"].reshape(sum(post.seats for post in replay.cast.posts), -1))
        if snapshot:
            replay.snapshots[index] = snapshot
    if not replay.frames:
        raise SpaceGodError("it ends before its first frame")
    return replay


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _check(frame: Frame, header: Header) -> None:
    """That its arrays have the shapes and kinds that the cast implies."""
    (own, *posts), seats = header.cast.companies, len(header.cast.members)
    shapes: dict[str, tuple[int, ...]] = {
        f"posts.{each.option}": (len(each.seats), len(each.readings)) for each in posts
    }
    shapes |= {"readings": (len(own.seats), len(own.readings)), "seconds": (), "over": ()}
    leads: dict[str, tuple[int, ...]] = {f"shots.{kind}": each.flying.shape[:2] for kind, each in frame.shots.items()}
    if (guns := frame.gunfire) is not None:
        leads["gunfire"] = guns.target.shape[:2]
        shapes |= {"gunfire.age": (), "gunfire.defence": guns.target.shape[1:2]}
    if frame.forecast is not None:
        shapes["forecast"] = len(frame.forecast), seats, 3
    if len(frame.posts) != len(posts) or not all(seat in own.seats for seat in header.held):
        raise ValueError("seats")
    for name, array in named(frame).items():
        part, _, last = name.rpartition(".")
        shape = () if last == "first" else shapes.get(name, (*leads.get(part, (seats,)), *COMPONENTS.get(last, ())))
        if array.shape != shape or array.dtype.kind != KINDS.get(last, "f"):
            raise ValueError(name)


def _sound(frame: Frame, replay: Replay) -> Frame:
    ships, period, seats = frame.ships, replay.cast.period, len(replay.cast.members)
    finite = all(np.isfinite(array).all() for array in named(frame).values())
    in_step = not replay.frames or abs(frame.seconds - replay.frames[-1].seconds - period) < period / 2
    # Each array of numbers that stand for something, its least, and the first that is too great.
    numbers = [(ships.target, 1 - max(seats, 2), max(seats, 2))]
    numbers += [(each.first or 0, 0, seats + 1 - each.flying.shape[1]) for each in frame.shots.values()]
    if (guns := frame.gunfire) is not None:
        numbers += [(guns.first, 0, seats + 1 - len(guns.defence)), (guns.target, -1, seats)]
    if frame.fortunes is not None:
        numbers += [(frame.fortunes.aboard, 0, seats), (frame.fortunes.state, 0, len(FORTUNES))]
    in_range = all(np.all((least <= array) & (array < most)) for array, least, most in numbers)
    if not (finite and in_step and in_range and ships.attitude.any(-1).all()):
        raise ValueError("frame")
    return frame
