"""The state of a battle's craft, and the hulls as they find them between two seconds."""

from jax import Array

from spacegod_env.broadside.armour import Pounding
from spacegod_env.broadside.point_defence import Screen
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import Params
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.dogfight.fight import Fight

ABSENT, ABOARD, FLYING, LOST = range(4)
PREFIX = "craft_"  # of their params


@pytree
class HangarOrder:
    recall: Array = button("hold to call its craft back and keep them aboard")


@pytree
class AirStatus:
    aboard: Array = reading("craft in its hangars", scale=20, low=0, high=10)
    out: Array = reading("its craft that are flying", scale=20, low=0, high=10)
    raiders: Array = reading("hostile craft within 6 km, to which this is the nearest hull", scale=6, low=0, high=10)
    raid: Vec3 = reading("direction to them")
    jammed: Array = reading("1 while a recon craft jams it", low=0)


@pytree
class Raid:
    """What the craft have done to the hulls in this second."""

    pounding: Pounding
    weak: Array  # (weak points, ships, envs) the part of its `piercing` that went into each


@pytree
class Air:
    """Unless they say otherwise, arrays are (craft, envs)."""

    fight: Fight  # in which a craft that is not flying is an empty slot
    berth: Array  # int32
    home: Array  # int32 slot of the hull that it will land on, or NOBODY
    wait: Array  # s until it can be launched
    returning: Array
    quarry: Array  # int32 slot of the capital that it attacks or paints, or NOBODY
    weak_point: Array  # int32
    gauntlet: Array  # int32 slot of the nearest hostile hull, or NOBODY
    flak: Array  # points a second that it is taking
    scored: Array  # points that it has put through capitals' fields, in shares of their hulls
    dice: Dice
    clock: Array  # (envs,) s since the battle began
    behind: Array  # (envs,) s by which the craft trail the hulls, which move a whole second at a time
    track: Vec3  # (ships, envs) m/s, each hull's mean velocity over that second
    swing: Vec3  # (ships, envs) rad/s, its mean spin likewise
    screens: Screen  # (ships, envs)
    painted: Array  # (ships, envs)
    jammed: Array  # (ships, envs)
    raid: Raid
    ledger: dict[str, Array] | None  # points that each kind of weapon has landed on capitals


@pytree
class Hulls:
    """(ships, envs), or one for each craft."""

    position: Vec3
    velocity: Vec3
    axes: Axes
    half_length: Array
    half_beam: Array
    in_action: Array


def craft_params(params: Params) -> Params:
    """As a dogfight names them. The field has no edge for a craft."""
    own = {name.removeprefix(PREFIX): value for name, value in params.items() if name.startswith(PREFIX)}
    far = 4 * params["field_radius"]
    return own | {"arena_radius": far, "arena_grace": far, "wing_spacing": params["wing_spacing"]}
