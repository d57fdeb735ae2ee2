"""What a hull looks like: its class's row of models.toml, at the hull's own size."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from spacegod_env.core.cast import Model
from spacegod_env.flight.roster import HULLS, ShipClass, ship_class

PLAIN = "courier"  # the looks of a hull that is like no class and of no class's family


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("models.toml").read_text("utf-8"))


def model_of(ship: ShipClass, looks: str | None = None) -> Model:
    """`looks` names a row that is no class's, or another's."""
    kin = (name for name in HULLS if ship_class(name).family is ship.family)
    row = _table()[looks or ship.like or next(kin, PLAIN)]
    return Model(name=ship.name, length=ship.figures["length"], beam=ship.figures["beam"], **row)
