"""Ship classes: each is a row of hulls.toml and names its flight family."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from spacegod_env.core.errors import look_up
from spacegod_env.flight.families import Family, family_named

HULLS = tomllib.loads(files(__package__).joinpath("hulls.toml").read_text("utf-8"))


@dataclass(frozen=True)
class ShipClass:
    family: Family
    figures: dict[str, float]  # its hull's, and its family's handling with the class's own changes


def ship_class(name: str) -> ShipClass:
    row = dict(look_up("ship", name, HULLS))
    family = family_named(row.pop("family"))
    return ShipClass(family, dict(family.defaults) | row)
