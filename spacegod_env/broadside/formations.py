"""Formations: each warship's station, in the frame of its flagship. Keeping it is up to the ship's captain."""

from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.fleets import MOST_HULLS, Fleets
from spacegod_env.core.fields import button, strongest
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.starts import GOLDEN_ANGLE

FORMATIONS = ("ahead", "abreast", "echelon", "screen", "at_will")
AHEAD, ABREAST, ECHELON, SCREEN, AT_WILL = range(len(FORMATIONS))
FILE, TIERS = 9, 7  # a fleet too large for one line forms several, one above another and then one behind another


@pytree
class Spacing:
    spacing: Array = tunable("distance between neighbours in a formation", "m", 200, 20_000)


@pytree
class Signal:
    ahead: Array = button("a flagship's order: line ahead")
    abreast: Array = button("a flagship's order: line abreast")
    echelon: Array = button("a flagship's order: echelon")
    screen: Array = button("a flagship's order: screen me")
    at_will: Array = button("a flagship's order: engage at will")


@pytree
class Line:
    """(slots, envs) int32."""

    flagship: Array  # slot, or NOBODY on a side with no warship under way
    rank: Array  # place in the formation; 0 for the flagship, and for a hull that takes no station
    formation: Array


def joins(fleets: Fleets) -> np.ndarray:
    return fleets.each(lambda design: not (design.fort or design.merchant))


def form_line(under_way: Array, commanding: Array, formation: Array, fleets: Fleets) -> Line:
    """The flagship is the first command ship, or else the first warship. The line closes up on its losses."""
    sides, member = fleets.sides, under_way & joins(fleets)
    seniority = jnp.where(member, sides.own + jnp.where(commanding, 0, sides.slots), 2 * sides.slots)
    senior = sides.either(seniority[: sides.blue].min(axis=0), seniority[sides.blue :].min(axis=0))
    flagship = jnp.where(senior < 2 * sides.slots, senior % sides.slots, NOBODY)
    above = fenced(sides.friends.total)(lambda other: other < seniority, seniority)
    return Line(flagship, jnp.where(member, above, 0).astype(jnp.int32), formation)


def signalled(line: Line, signal: Signal) -> Array:
    """Only the flagship's signal counts, and it stands until the next."""
    given = from_slot(strongest(*(getattr(signal, name) for name in FORMATIONS)), line.flagship)
    return jnp.where((given < 0) | (line.flagship == NOBODY), line.formation, given)


@cache
def stations() -> np.ndarray:
    """(formations, ranks, 3) in spacings. At will, the ships keep no station, and those of line abreast stand in."""
    rank = np.arange(MOST_HULLS)
    place, tier, block = rank % FILE, _either_side(rank // FILE % TIERS), rank // (FILE * TIERS)
    abreast = -block, _either_side(place), tier
    radius, angle = 0.7 * np.sqrt(rank + 1.0) * (rank > 0), GOLDEN_ANGLE * rank
    shapes = {
        AHEAD: (-place, _either_side(block), tier),
        ABREAST: abreast,
        ECHELON: (-0.75 * place - block, 0.75 * place - block, tier),
        SCREEN: (rank > 0, radius * np.cos(angle), radius * np.sin(angle)),
        AT_WILL: abreast,
    }
    return np.array([np.stack(shapes[formation], axis=-1) for formation in range(len(FORMATIONS))], np.float32)


def station(formation: Array, rank: Array, spacing: Spacing) -> Vec3:
    """From the flagship, in its frame."""
    table = stations().reshape(-1, 3).T
    return Vec3(*(jnp.asarray(axis)[formation * MOST_HULLS + rank] for axis in table)) * spacing.spacing


def _either_side(number: np.ndarray) -> np.ndarray:
    """0, 1, -1, 2, -2 and so on."""
    return np.asarray((number + 1) // 2 * np.where(number % 2, 1, -1))
