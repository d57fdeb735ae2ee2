"""Strike craft: a hull from the roster, with the armour, gun and mount of craft.toml."""

import tomllib
from importlib.resources import files

from spacegod_env.flight.roster import ship_class

_TABLES = tomllib.loads(files(__package__).joinpath("craft.toml").read_text("utf-8"))
CRAFT, GUNS, MOUNTS = _TABLES["craft"], _TABLES["gun"], _TABLES["mount"]


def craft_figures(ship: str, mount: str) -> dict[str, float]:
    row = dict(CRAFT[ship])
    gun = GUNS[row.pop("gun")]
    return {**ship_class(ship).figures, **row, **gun, **MOUNTS[mount]}
