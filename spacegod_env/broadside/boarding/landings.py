"""How the boarders of the Boarding task come aboard: in parties, one after another."""

from collections.abc import Mapping
from math import hypot
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import INSTANT

MOST_PARTIES, LARGEST_PARTY = 100, 400


@pytree
class Assault:
    parties: Array = tunable("parties that come aboard", "", 0.6, MOST_PARTIES)
    party: Array = tunable("marines in each", "", 0.6, LARGEST_PARTY)
    landing_time: Array = tunable("time from the first party to the last", "s", 0, 3600)
    breaches: Array = tunable("above a half, each party breaches the plating; below, it uses an airlock", "", 0, 1)
    entry_aft: Array = tunable("aftmost place of the first landing, from -1 at the stern to 1 at the bow", "", -1, 1)
    entry_fore: Array = tunable("foremost place of it", "", -1, 1)
    entry_scatter: Array = tunable("how far from there a later party may land", "", 0, 2)
    relief_time: Array = tunable("time until the hull is relieved, and the boarders have lost", "s", 1, 1e6)


class Way(NamedTuple):
    party: int | None  # None for all of the boarders at once
    breaches: bool
    landing_time: float  # s
    aft: float  # the first landing is forward of this
    scatter: float
    waste: float  # multiple of the boarders that would do if they came all at once


AFTMOST_AIRLOCK = -0.59  # in the barracks; engineering has none
WAYS = {
    "shuttles": Way(24, False, 66.0, AFTMOST_AIRLOCK, 0.0, 1.15),
    "pods": Way(12, True, 20.0, -1.0, 0.3, 1.05),
    "breacher": Way(70, True, 60.0, -1.0, 0.3, 1.15),
    "latch": Way(None, False, 0.0, AFTMOST_AIRLOCK, 0.0, 1.0),
}
# Boarders that match each of the crew, and each marine. A fight goes by the squares of numbers, so those add.
FOR_CREW, FOR_MARINES = 0.13, 1.65
RELIEF_TIME = 300.0  # s


def assault_by(way: Way, crew: float, marines: float) -> Mapping[str, float]:
    """The figures of an `Assault` that is about a match for a hull."""
    needed = way.waste * hypot(FOR_CREW * crew, FOR_MARINES * marines)
    parties = max(round(needed / way.party), 1) if way.party else int(needed // LARGEST_PARTY) + 1
    return {
        "parties": parties,
        "party": way.party or max(round(needed / parties), 1),
        "landing_time": way.landing_time,
        "breaches": float(way.breaches),
        "entry_aft": way.aft,
        "entry_fore": 1.0,
        "entry_scatter": way.scatter,
        "relief_time": RELIEF_TIME,
    }


def _interval(assault: Assault) -> Array:
    return jnp.maximum(assault.landing_time / jnp.maximum(jnp.round(assault.parties) - 1, 1), 1e-7)


def landed(assault: Assault, seconds: Array) -> Array:
    """How many parties have come by then. The first comes at once."""
    return jnp.minimum(jnp.floor((seconds + INSTANT) / _interval(assault)) + 1, jnp.round(assault.parties))


def until_next(assault: Assault, seconds: Array) -> Array:
    """Seconds; 0 when all have come."""
    come = landed(assault, seconds)
    return jnp.where(come < jnp.round(assault.parties), come * _interval(assault) - seconds, 0.0)


def later_entry(assault: Assault, first: Array, dice: Dice) -> Array:
    return jnp.clip(first + assault.entry_scatter * dice.uniform("scatter", -1.0, 1.0), -1.0, 1.0)
