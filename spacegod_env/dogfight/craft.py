"""Strike craft: a hull from the roster, with the armour and arms of craft.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from spacegod_env.core.errors import SpaceGodError, look_up, plain
from spacegod_env.flight.families import Family
from spacegod_env.flight.roster import ship_class

_TABLES = tomllib.loads(files(__package__).joinpath("craft.toml").read_text("utf-8"))
CRAFT, GUNS, ORDNANCE = _TABLES["craft"], _TABLES["gun"], _TABLES["ordnance"]
MOST_A_SIDE = 64


@dataclass(frozen=True)
class Craft:
    family: Family
    duty: str  # "screen" guards its side's bombers, and "strike" leaves craft to its escort
    figures: dict[str, float]


@cache
def craft(name: str) -> Craft:
    hull, row = ship_class(name), dict(CRAFT[name])
    duty, gun = row.pop("duty", "fight"), GUNS[row.pop("gun")]
    fitted = {
        f"{group}_{figure}": value
        for group, table in {"turret": GUNS["turret"], **ORDNANCE}.items()
        for figure, value in table.items()
    }
    return Craft(hull.family, duty, {**hull.figures, **_TABLES["every_craft"], **fitted, **gun, **row})


def craft_named(name: object) -> str:
    """A class's name, however it was typed: "Heavy fighters" is heavy_fighter."""
    spelt = "_".join(plain(name).split())
    singular = spelt.removesuffix("s")
    return look_up("ship", singular if singular in CRAFT else name, {str(known): str(known) for known in CRAFT})


def muster(side: object) -> tuple[str, ...]:
    """Each slot's class, from "3 fighter, 2 interceptor" or a list of such entries."""
    entries = side if isinstance(side, list | tuple) else re.split(r"[,;+\n]", str(side))
    names: list[str] = []
    for entry in filter(None, (str(entry).strip() for entry in entries)):
        count, name = re.split(r"(?<=[0-9])(?![0-9])\s*[x*]?", entry, maxsplit=1) if entry[0].isdigit() else (1, entry)
        if not name.strip():
            raise SpaceGodError(f'{entry!r:.40} needs a class, as in "3 fighter, 2 interceptor"')
        if len(names) + float(count) > MOST_A_SIDE:
            raise SpaceGodError(f"a side has at most {MOST_A_SIDE} craft")
        names += [craft_named(name.strip())] * int(count)
    if not names:
        raise SpaceGodError('a side needs at least one craft, as in "3 fighter, 2 interceptor"')
    return tuple(names)
