"""The one error that bad input raises."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class SpaceGodError(ValueError):
    """Bad input. The message is one line that names the cause and what is allowed."""


def unknown(kind: str, name: object, allowed: Iterable[str]) -> SpaceGodError:
    names = list(allowed)
    close = get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return SpaceGodError(f"unknown {kind} {name!r}{hint}; allowed: {', '.join(names)}")


def plain(name: object) -> str:
    """A name as the tables spell it, however it was typed."""
    return str(name).strip().lower().replace("-", "_")


def look_up(kind: str, name: object, table: Mapping[str, T]) -> T:
    for known, entry in table.items():
        if plain(known) == plain(name):
            return entry
    raise unknown(kind, name, table)
