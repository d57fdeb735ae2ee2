"""The account of a battle. What each kind of weapon has landed is kept only on request, since it costs time."""

from collections.abc import Mapping

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.air import hangars
from spacegod_env.broadside.fates import FATES
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.state import Battle
from spacegod_env.core.params import Params

GROUPS = ("gun", "launcher")


def blank(fleets: Fleets, zero: Array) -> dict[str, Array]:
    carried = (socket for group in GROUPS for design in fleets.designs for socket in design.hardpoints.get(group, []))
    return {socket.part.name: zero for socket in carried}


def enter(ledger: dict[str, Array], by_mount: Mapping[str, Array], fleets: Fleets) -> dict[str, Array]:
    entered = dict(ledger)
    for group, landed in by_mount.items():
        for name in ledger:
            if (rows := fleets.groups[group].of(lambda socket, name=name: socket.part.name == name)).any():  # type: ignore[misc]
                entered[name] += jnp.where(rows, landed, 0.0).sum(axis=0)
    return entered


def account(battle: Battle, fleets: Fleets, params: Params) -> dict[str, Array]:
    """Each entry so far, (sides, envs)."""
    ships = {f"ships.{name}": battle.fate == fate for fate, name in enumerate(FATES) if fate}
    ships |= {f"damage.{name}": points for name, points in (battle.ledger or {}).items()}
    ships |= {"people.pods launched": battle.pods.count, "people.saved in pods": battle.pods.people}
    entries = {name: fleets.sides.totals(each.astype(jnp.float32)) for name, each in ships.items()}
    if battle.air is None or fleets.air is None:
        return entries
    port = fleets.air.sides.either(params["port"][0], params["port"][-1]) >= 0.5
    craft = {f"craft.{name}": each for name, each in hangars.ends(battle.air, port).items()}
    craft |= {f"damage.{name}": points for name, points in (battle.air.ledger or {}).items()}
    return entries | {name: fleets.air.sides.totals(each.astype(jnp.float32)) for name, each in craft.items()}
