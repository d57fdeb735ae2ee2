"""Power pips: six, shared between weapons, shields and engines, with at most four on one."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, lever, reading, strongest
from spacegod_env.core.params import Params, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Scalar

EVEN, MOST = 2, 4
DRIVEN = ("top_speed", "main_thrust", "retro_thrust", "side_thrust")
SHIFT = (-1.0, 0.0, 1.0)


@pytree
class Reactor:
    pip_share: Array = tunable("what each pip above or below two adds to a system or takes away", "", 0, 0.45)


@pytree
class Pips:
    weapons: Array = reading("pips on reloading and cooling", scale=MOST, low=0)
    shields: Array = reading("pips on recharging", scale=MOST, low=0)
    engines: Array = reading("pips on speed and thrust", scale=MOST, low=0)


@pytree
class PowerShift:
    weapons: Array = lever("move a pip to the weapons", SHIFT)
    shields: Array = lever("move a pip to the shields", SHIFT)
    engines: Array = lever("move a pip to the engines", SHIFT)
    even: Array = button("share the pips evenly")


def evenly(shape: tuple[int, ...]) -> Pips:
    return Pips(*[jnp.full(shape, EVEN, jnp.float32)] * 3)


def shift(pips: Pips, order: PowerShift) -> Pips:
    """One pip goes to the system whose lever is highest."""
    have = pips.weapons, pips.shields, pips.engines
    to, away = _move(have, order)
    return Pips(*(jnp.where(to == 3, EVEN, own + (to == system) - (away == system)) for system, own in enumerate(have)))


@fenced
def _move(have: tuple[Array, ...], order: PowerShift) -> tuple[Array, Array]:
    """The pip comes from the system whose lever is lowest or, between equals, from the fuller."""
    levers = order.weapons, order.shields, order.engines
    to = strongest(*(jnp.where(own < MOST, lever, 0.0) for own, lever in zip(have, levers, strict=True)), order.even)
    spare = (
        jnp.where((own > 0) & (to != system) & (to >= 0), 2 - lever + own * 1e-3, 0.0)
        for system, (own, lever) in enumerate(zip(have, levers, strict=True))
    )
    return to, strongest(*spare)


def output(pips: Scalar, params: Mapping[str, Any]) -> Array:
    """A system's multiple of its even-power figures."""
    multiple: Array = 1 + params["pip_share"] * (pips - EVEN)
    return multiple


def powered(params: Params, pips: Pips | None) -> Params:
    """The ship's figures, with its shields and engines as the pips feed them."""
    if pips is None:
        return params
    driven = {name: params[name] * output(pips.engines, params) for name in DRIVEN}
    return params | driven | {"shield_recharge": params["shield_recharge"] * output(pips.shields, params)}
