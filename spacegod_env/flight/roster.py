"""Ship classes: a row of hulls.toml, or a user's file with the same keys."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from spacegod_env.core.errors import SpaceGodError, look_up, plain, unknown
from spacegod_env.core.files import read_toml
from spacegod_env.core.params import checked, tunables_of
from spacegod_env.flight import capitals, haulers, strike_craft  # noqa: F401 (they register their families)
from spacegod_env.flight.collisions import Shape
from spacegod_env.flight.cruise import Cruise
from spacegod_env.flight.families import FAMILIES, Family, family_named
from spacegod_env.flight.propellant import Tank
from spacegod_env.flight.sections import Section, figures_of
from spacegod_env.flight.state import Hull

_TABLES = tomllib.loads(files(__package__).joinpath("hulls.toml").read_text("utf-8"))
HULLS, ROUNDS = _TABLES["hull"], _TABLES["round"]
MOST_SECTIONS = 1000


@dataclass(frozen=True)
class ShipClass:
    name: str
    like: str | None  # the roster's class that it is, or that its file starts from
    family: Family
    figures: dict[str, float]  # its hull's, and its family's handling with the class's own changes


def ship_class(name: str | PathLike[str]) -> ShipClass:
    """A class of the roster, or the one in a TOML file."""
    text = fspath(name)
    if text.lower().endswith(".toml"):
        row = read_toml(text, "hull")
        try:
            # A misspelt family in a user's file must not quietly fly as the Newtonian hull.
            look_up("family", row.get("family", "newtonian"), FAMILIES)
            return built_class(Path(text).stem, row)
        except SpaceGodError as error:
            raise SpaceGodError(f"hull {text}: {error}") from None
    if plain(text) in ROUNDS:
        raise SpaceGodError(f"{text!r} is a fired round and has no controls; allowed: {', '.join(HULLS)}")
    if plain(text) not in HULLS:
        raise unknown("ship", text, [*HULLS, "a TOML file"])
    return replace(built_class(plain(text), HULLS[plain(text)]), like=plain(text))


def built_class(class_name: str, row: Mapping[str, Any]) -> ShipClass:
    own = dict(row)
    like = ship_class(look_up("ship", own.pop("like"), {name: name for name in HULLS})) if "like" in own else None
    family = family_named(plain(own.pop("family"))) if "family" in own else like.family if like else family_named("")
    tunables = tunables_of(Hull, Shape, Cruise, Tank, family.handling)
    inherited = {} if like is None else like.figures
    # Another family's handling does not carry over, even where the names are the same.
    defaults = dict(family.defaults)
    given = inherited | defaults if like and like.family is not family else defaults | inherited
    given |= _from_sections(own.pop("section", None), own.pop("lost", [])) | own
    for name in own:
        if name not in tunables:
            raise unknown("figure", name, ["family", "like", "section", "lost", *tunables])
    if "length" in given and "arm" not in own and "section" not in row:
        given["arm"] = checked("length", given["length"], tunables["length"]) / 2
    if missing := [name for name in tunables if name not in given]:
        raise SpaceGodError(f'give {", ".join(missing)}, or take them from a class, as in like = "fighter"')
    figures = {name: float(checked(name, given[name], entry)) for name, entry in tunables.items()}
    if figures["arm"] < 0.999 * figures["length"] / 2:
        raise SpaceGodError("arm must be at least half the length")
    return ShipClass(class_name, like.name if like else None, family, figures)


def _from_sections(tables: object, lost: object) -> dict[str, float]:
    if tables is None and not lost:
        return {}
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables) and isinstance(lost, list)):
        raise SpaceGodError("write each section as a [[section]] table, and lost as a list of their names")
    if len(tables) > MOST_SECTIONS:
        raise SpaceGodError(f"a hull has at most {MOST_SECTIONS:,} sections, not {len(tables):,}")
    sections = [Section.parse(table, f"section {number}") for number, table in enumerate(tables, 1)]
    if len({plain(section.name) for section in sections}) < len(sections):
        raise SpaceGodError("each section needs a name of its own")
    gone = {look_up("section", name, {section.name: plain(section.name) for section in sections}) for name in lost}
    return figures_of([section for section in sections if plain(section.name) not in gone])
