"""Strike craft: a hull from the roster, with the armour and arms of craft.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from spacegod_env.core import musters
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
    hull, row = ship_class(name), dict((CRAFT | _TABLES["support"])[name])
    duty, gun = row.pop("duty", "fight"), GUNS[row.pop("gun")]
    fitted = {
        f"{group}_{figure}": value
        for group, table in {"turret": GUNS["turret"], **ORDNANCE}.items()
        for figure, value in table.items()
    }
    return Craft(hull.family, duty, {**hull.figures, **_TABLES["every_craft"], **fitted, **gun, **row})


def craft_named(name: object) -> str:
    return musters.class_named(name, CRAFT)


def muster(side: object) -> tuple[str, ...]:
    return musters.muster(side, CRAFT, MOST_A_SIDE, "craft", "3 fighter, 2 interceptor")
