"""Haulers: cargo adds mass, the retros are weak, and docking has a mode of its own."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.families import Handling, newtonian, register_family
from spacegod_env.flight.state import Helm, Hull


@pytree
class Hauling(Handling):
    cargo: Array = tunable("cargo in the hold", "kg", 0, 1e11)
    docking_speed: Array = tunable("speed at full throttle in docking mode", "m/s", 0.1, 100)
    docking_turn: Array = tunable("share of the turn that is left in docking mode", "", 0.05, 1)


# Its assist is the plain one. What sets it apart is its mass, which `laden` in propellant.py adds.
register_family("hauler", Hauling, strafe=0.25, reverse=0.25, cargo=0, docking_speed=4, docking_turn=0.4)(newtonian)


@pytree
class DockingSwitch:
    fine: Array = button("a hauler's docking mode, inside a port's approach")


@pytree
class Stopping:
    point: Vec3 = reading("where full retro would bring it to rest", "m", scale=2000, low=-20, high=20)


def in_docking_mode(helm: Helm, hull: Hull, handling: Hauling) -> Helm:
    """Full stick in any direction asks for docking speed, and the nose swings gently."""
    share = handling.docking_speed / hull.top_speed
    sideways = jnp.minimum(share / jnp.maximum(handling.strafe, 1e-6), 1.0)
    astern = jnp.minimum(share / jnp.maximum(handling.reverse, 1e-6), 1.0)
    return replace(
        helm,
        pitch=helm.pitch * handling.docking_turn,
        yaw=helm.yaw * handling.docking_turn,
        throttle=helm.throttle * jnp.where(helm.throttle > 0, share, astern),
        strafe_right=helm.strafe_right * sideways,
        strafe_down=helm.strafe_down * sideways,
        boost=jnp.zeros_like(helm.boost),
    )


def stop_point(velocity: Vec3, hull: Hull) -> Vec3:
    return velocity * (velocity.length() * hull.mass / jnp.maximum(2 * hull.retro_thrust, 1.0))
