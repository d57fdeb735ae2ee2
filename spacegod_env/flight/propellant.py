"""Tanks and holds. A hull counts the velocity that it has spent; the rocket equation turns that into mass."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import Params, figures, tunable
from spacegod_env.core.pytrees import pytree


@pytree
class Tank:
    propellant: Array = tunable("propellant in full tanks", "kg", 0, 1e12)
    exhaust_speed: Array = tunable("exhaust speed", "m/s", 100, 1e7)


@pytree
class TankStatus:
    delta_v: Array = reading("change of velocity left in the tanks", "m/s", scale=500, low=0, high=20)
    share: Array = reading("the same, as a share of what full tanks hold", low=0)


def _dry_mass(params: Params) -> Array:
    return params["mass"] + params.get("cargo", 0.0)


def full_delta_v(params: Params) -> Array:
    tank = figures(Tank, params)
    return tank.exhaust_speed * jnp.log1p(tank.propellant / _dry_mass(params))


def propellant_left(spent: Array, params: Params) -> Array:
    """kg."""
    return _dry_mass(params) * jnp.expm1((full_delta_v(params) - spent) / params["exhaust_speed"])


def laden(params: Params, spent: Array | None) -> Params:
    """The figures of a hull with its cargo and propellant aboard: slower to start, to stop and to turn."""
    if spent is None and "cargo" not in params:
        return params
    heavier = (_dry_mass(params) + (0.0 if spent is None else propellant_left(spent, params))) / params["mass"]
    massive = {name: params[name] * heavier for name in ("mass", "roll_inertia", "pitch_inertia", "yaw_inertia")}
    # The same torque needs the same angle to stop a turn that is slower by the root of the inertia.
    return params | massive | {name: params[name] / jnp.sqrt(heavier) for name in ("turn_rate", "roll_rate")}


def tank_status(spent: Array, params: Params) -> TankStatus:
    full = full_delta_v(params)
    return TankStatus(full - spent, (full - spent) / jnp.maximum(full, 1e-6))
