"""Reading what users typed, and writing what they must not lose."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacegod_env.core.errors import SpaceGodError, plain

TOML_LIMIT = 1_000_000  # bytes


def read_toml(path: str | os.PathLike[str], kind: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            data = file.read(TOML_LIMIT + 1)
        if len(data) > TOML_LIMIT:
            raise SpaceGodError(f"it is over the limit of {TOML_LIMIT:,} bytes")
        return plain_keys(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise SpaceGodError(f"cannot read {kind} {path}: {error.strerror}") from None
    except ValueError as error:
        raise SpaceGodError(f"cannot read {kind} {path} as UTF-8 TOML: {error}") from None


def plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys as the options spell them, whatever their case."""
    tidy = {}
    for key, value in table.items():
        if plain(key) in tidy:
            raise SpaceGodError(f"key {plain(key)!r} is given twice")
        tidy[plain(key)] = _plain_inside(value)
    return tidy


def _plain_inside(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain_inside(each) for each in value]
    return plain_keys(value) if isinstance(value, dict) else value


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, table by table."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`. A kill or a full disk leaves that as it was."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(data)
