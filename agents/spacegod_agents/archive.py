"""Files of named arrays with a JSON header: safetensors, so that opening one never runs code."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from jax.typing import ArrayLike

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import write_atomically


def _checksum(arrays: Mapping[str, np.ndarray], header: str) -> str:
    digest = sha256(header.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + str(arrays[name].shape).encode() + arrays[name].tobytes())
    return digest.hexdigest()


def write_archive(path: Path, kind: str, version: int, arrays: Mapping[str, ArrayLike], header: object) -> None:
    stored = {name: np.array(array, order="C") for name, array in arrays.items()}
    text = json.dumps(header)
    metadata = {"spacegod": kind, "format": str(version), "header": text, "sha256": _checksum(stored, text)}
    write_atomically(path, safetensors.numpy.save(stored, metadata))


def read_archive(path: Path, kind: str, version: int, limit: int) -> tuple[dict[str, np.ndarray], Any]:
    """The arrays and the header of a file of at most `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise SpaceGodError(f"{kind} {path} is over the limit of {limit:,} bytes")
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("spacegod") != kind:
                raise SpaceGodError(f"{path} is not a SpaceGod {kind}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, safetensors.SafetensorError) as error:
        raise SpaceGodError(f"cannot read {path} as a {kind}: {error}") from None
    if metadata.get("format") != str(version):
        raise SpaceGodError(f"{kind} {path} has format {metadata.get('format')}; this release reads {version}")
    if metadata.get("sha256") != _checksum(arrays, metadata.get("header", "")):
        raise SpaceGodError(f"{kind} {path} is damaged: its checksum does not match")
    return arrays, json.loads(metadata["header"])
