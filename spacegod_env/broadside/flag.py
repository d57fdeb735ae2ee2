"""The flag plot: what an admiral sees of both fleets, division by division, and the orders that it gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.broadside import hardpoints
from spacegod_env.broadside.designs import DIVISIONS
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.formations import FORMATIONS
from spacegod_env.broadside.state import STANCES, Battle, Directive, hull_share
from spacegod_env.core.fields import Layout, lever, reading
from spacegod_env.core.params import Params
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Role, Seat, menu, picked
from spacegod_env.core.sides import NOBODY, from_slot

ADMIRAL = Role("admiral", version=1, ticks=300)
QUARRIES = ("any", *DIVISIONS)


@pytree
class FleetOrder:
    formation: Array = lever(
        "no change; line ahead, line abreast, echelon, screen, or at will", menu(1 + len(FORMATIONS))
    )


@pytree
class DivisionOrder:
    stance: Array = lever("no change; fight at will, close, stand off, or withdraw", menu(1 + len(STANCES)))
    quarry: Array = lever(
        "no change; attack any foe, or first the line, escort, strike or train", menu(1 + len(QUARRIES))
    )


@pytree
class Division:
    ships: Array = reading("its ships that are in action; with none, all of its fields are 0", scale=10, low=0, high=26)
    worth: Array = reading("its share of what its side began with, by price and by hull left", low=0)
    hull: Array = reading("its ships' mean share of hull left", low=0)
    toughness: Array = reading("its hull and fields together", "points", scale=50_000, low=0, high=200)
    firepower: Array = reading(
        "that of its weapons which stand and have rounds", "points/s", scale=500, low=0, high=200
    )
    fighting_range: Array = reading("the mean range at which its ships fight", "m", scale=20_000, low=0, high=5)
    distance: Array = reading("their mean distance from their nearest foes", "m", scale=20_000, low=0, high=10)
    straggle: Array = reading("their mean distance from their flagship", "m", scale=10_000, low=0, high=10)


@pytree
class InForce:
    stance: Array = reading("its stance: 0 at will, 1 close, 2 stand off, 3 withdraw", scale=3, low=0)
    quarry: Array = reading("what it attacks first: 0 any, 1 line, 2 escort, 3 strike, 4 train", scale=4, low=0)


@pytree
class Flag:
    formation: Array = reading("0 line ahead, 1 line abreast, 2 echelon, 3 screen, 4 at will", scale=4, low=0)
    coordinated: Array = reading("share of its ships that a command ship reaches", low=0)


def _allowed(layout: Layout, observation: Array) -> dict[str, Sequence[ArrayLike]]:
    """No order goes to a division that has no ships, or against one."""
    ours, theirs = (
        [layout.read(f"{side}_{name}", Division, observation).ships > 0 for name in DIVISIONS]
        for side in ("our", "their")
    )
    masks: dict[str, Sequence[ArrayLike]] = {}
    for name, afloat in zip(DIVISIONS, ours, strict=True):
        masks[f"{name}.stance"] = [True, *[afloat] * len(STANCES)]
        masks[f"{name}.quarry"] = [True, afloat, *(afloat & each for each in theirs)]
    return masks


OVERVIEW = Layout.of(flag=Flag, **{f"our_{name}": Division for name in DIVISIONS})
SEEN = {f"their_{name}": Division for name in DIVISIONS} | dict.fromkeys(DIVISIONS, InForce)
SEAT = Seat(
    ADMIRAL,
    Layout((*OVERVIEW.systems, *SEEN.items())),
    Layout.of(fleet=FleetOrder, **dict.fromkeys(DIVISIONS, DivisionOrder)),
    _allowed,
)


def _members(fleets: Fleets, name: str) -> np.ndarray:
    return fleets.each(lambda design: design.row["division"] == name)


def command(battle: Battle, orders: Sequence[Array], fleets: Fleets) -> Battle:
    """`orders` are the two admirals'."""
    assert battle.line is not None
    assert battle.directive is not None

    def given(setting: Array, entries: Sequence[str]) -> Array:
        """For each ship, -1 with no change."""
        return picked(fleets.sides.either(*setting), 1 + len(entries)) - 1

    formation, (stance, division) = (
        given(SEAT.action.read("fleet", FleetOrder, orders).formation, FORMATIONS),
        vars(battle.directive).values(),
    )
    for name in DIVISIONS:
        order = SEAT.action.read(name, DivisionOrder, orders)
        new_stance, quarry = given(order.stance, STANCES), given(order.quarry, QUARRIES)
        stance = jnp.where(_members(fleets, name) & (new_stance >= 0), new_stance, stance)
        division = jnp.where(_members(fleets, name) & (quarry >= 0), quarry - 1, division)
    line = replace(battle.line, formation=jnp.where(formation < 0, battle.line.formation, formation))
    return replace(battle, line=line, directive=Directive(stance, division))


def observe(battle: Battle, fleets: Fleets, params: Params) -> dict[str, Any]:
    assert battle.line is not None
    assert battle.lookout is not None
    assert battle.directive is not None
    position, hull, by_side = battle.body.position, hull_share(battle, params), fleets.sides.totals
    loaded = hardpoints.standing(battle.hardpoints, fleets, "launcher") & (battle.launchers.rounds > 0)
    firepower = hardpoints.working(battle.hardpoints, fleets, "gun", "firepower") + sum(
        loaded * fleets.launchers["firepower"]
    )
    foe, flagship = (
        (from_slot(position, slot) - position).length() * (slot != NOBODY)
        for slot in (battle.lookout.foes[0], battle.line.flagship)
    )
    worth, toughness = (
        hull * fleets.each(lambda design: design.price) / battle.fielded,
        battle.hull + sum(battle.fields.charge),
    )
    led = False if battle.coordination is None else battle.coordination.commander != NOBODY
    afloat = jnp.maximum(by_side(battle.in_action * 1.0), 1.0)
    systems: dict[str, Any] = {
        "flag": Flag(battle.line.formation[np.array([0, -1])], by_side((led & battle.in_action) * 1.0) / afloat)
    }
    for name in DIVISIONS:
        counted = (battle.in_action & _members(fleets, name)).astype(jnp.float32)
        ships = by_side(counted)
        means = (
            hull,
            fleets.each(lambda design: design.row["fighting_range"]),
            foe,
            flagship,
            battle.directive.stance,
            battle.directive.division + 1,
        )
        sound, reach, distance, straggle, stance, quarry = (
            by_side(counted * each) / jnp.maximum(ships, 1.0) for each in means
        )
        ours = Division(
            ships,
            by_side(counted * worth),
            sound,
            by_side(counted * toughness),
            by_side(counted * firepower),
            reach,
            distance,
            straggle,
        )
        theirs = jax.tree.map(lambda figure: jnp.stack([figure[1], figure[0]]), ours)
        systems |= {f"our_{name}": ours, f"their_{name}": theirs, name: InForce(stance, quarry)}
    return systems
