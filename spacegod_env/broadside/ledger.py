"""A ledger of the points that each kind of weapon has landed. It is kept only on request, since it costs time."""

from collections.abc import Mapping

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.armour import Blows
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.core.sides import from_slot

GROUPS = ("gun", "launcher")


def blank(fleets: Fleets, zero: Array) -> dict[str, Array]:
    carried = (socket for group in GROUPS for design in fleets.designs for socket in design.hardpoints.get(group, []))
    return {socket.part.name: zero for socket in carried}


def enter(ledger: dict[str, Array], blows: Mapping[str, Blows], in_action: Array, fleets: Fleets) -> dict[str, Array]:
    entered = dict(ledger)
    for group, each in blows.items():
        landed = jnp.where(from_slot(in_action, each.victim), each.damage, 0.0)
        for name in ledger:
            if (rows := fleets.groups[group].of(lambda socket, name=name: socket.part.name == name)).any():  # type: ignore[misc]
                entered[name] += jnp.where(rows, landed, 0.0).sum(axis=0)
    return entered
