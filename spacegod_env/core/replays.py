"""The replay file: one episode's frames, the caller's actions, and snapshots from which it can be flown again.

It is a gzip stream of MAGIC and then records, each after its length: the header as JSON, then safetensors for each
frame. The stream is flushed after each, so a crash loses none that was written.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from spacegod_env.core.cast import Cast, Name
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import Frame, frame_from, named
from spacegod_env.core.scenarios import Options

MAGIC, FORMAT = b"SpaceGod replay\n", 1
MOST_BYTES = 2**30  # unpacked
LENGTH = 4  # bytes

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

    def add(self, frame: Frame, action: np.ndarray | None, snapshot: Mapping[str, np.ndarray]) -> None:
        """`action` is the one that led to the frame."""
        arrays = named({"frame": frame, "action": action, "state": snapshot})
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
        if snapshot:
            replay.snapshots[index] = snapshot
    if not replay.frames:
        raise SpaceGodError("it ends before its first frame")
    return replay


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _check(frame: Frame, header: Header) -> None:
    """That its arrays have the shapes and kinds that the cast implies."""
    seats = len(header.cast.members)
    last = {"position": (3,), "velocity": (3,), "lead": (3,), "facing": (3,), "forecast": (3,), "attitude": (4,)}
    last |= {"readings": (len(header.cast.readings),)}
    kinds = {"flying": "b", "fresh": "b", "playing": "b", "over": "b", "target": "i"}
    for name, array in named(frame).items():
        *path, field = name.split(".")
        lead = frame.shots[path[1]].flying.shape[:1] if path[:1] == ["shots"] else array.shape[: field == "forecast"]
        shape = () if field in ("seconds", "over") else (*lead, seats, *last.get(field, ()))
        if array.shape != shape or array.dtype.kind != kinds.get(field, "f"):
            raise ValueError(name)
    if not all(0 <= seat < seats for seat in header.held):
        raise ValueError("held")


def _sound(frame: Frame, replay: Replay) -> Frame:
    ships, period = frame.ships, replay.cast.period
    finite = all(np.isfinite(array).all() for array in named(frame).values())
    in_step = not replay.frames or abs(frame.seconds - replay.frames[-1].seconds - period) < period / 2
    if not (
        finite and in_step and (np.abs(ships.target) < max(len(ships.target), 2)).all() and ships.attitude.any(-1).all()
    ):
        raise ValueError("frame")
    return frame
