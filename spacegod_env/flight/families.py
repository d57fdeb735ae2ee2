"""Flight families: what the flight computer asks of a hull while assist is on.

A family is a stateless model and a table of handling figures. Add one with `register_family`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Scalar, Vec3
from spacegod_env.flight.state import Body, Helm, Hull


@pytree
class Assist:
    """A velocity to chase, and what the flight computer may use to do it."""

    velocity: Vec3  # m/s, own frame
    ahead: Array  # m/s² along the nose
    astern: Array  # m/s² against it
    across: Array  # m/s² across it
    turn_rate: Array  # rad/s of yaw at full stick
    roll_rate: Array
    pitch_factor: Scalar = 1.0  # pitch as a multiple of yaw
    ease_along: Scalar = 0.0  # s; the time constant with which speed along the nose settles
    ease_across: Scalar = 0.0
    least_spin_up: Scalar = 0.0  # rad/s² that the helm has, however weak the attitude thrusters


# (body, hull, the family's handling table, helm, boost's multiple of the drive)
Model = Callable[[Body, Hull, Any, Helm, Array], Assist]


@dataclass(frozen=True)
class Family:
    model: Model
    handling: type  # a table of tunables
    defaults: tuple[tuple[str, float], ...]

    def assist(self, body: Body, helm: Helm, drive: Array, params: Params) -> Assist:
        return self.model(body, figures(Hull, params), figures(self.handling, params), helm, drive)


FAMILIES: dict[str, Family] = {}


def register_family(name: str, handling: type, **defaults: float) -> Callable[[Model], Model]:
    def register(model: Model) -> Model:
        FAMILIES[name] = Family(model, handling, tuple(defaults.items()))
        return model

    return register


def family_named(name: str) -> Family:
    """A family with no model of its own flies as the Newtonian hull."""
    return FAMILIES.get(name, FAMILIES["newtonian"])


@pytree
class Handling:
    strafe: Array = tunable("speed at full strafe, as a share of top speed", "", 0, 1)
    reverse: Array = tunable("speed at full reverse, as a share of top speed", "", 0, 1)


@register_family("newtonian", Handling, strafe=0.35, reverse=0.25)
def newtonian(body: Body, hull: Hull, handling: Handling, helm: Helm, drive: Array) -> Assist:
    """Chase the stick's velocity with the hull's own thrusters and nothing more."""
    ahead = helm.throttle * jnp.where(helm.throttle > 0, drive, handling.reverse)
    stick = Vec3(ahead, helm.strafe_right * handling.strafe, helm.strafe_down * handling.strafe)
    return Assist(
        velocity=stick * hull.top_speed,
        ahead=hull.main_thrust / hull.mass * drive,
        astern=hull.retro_thrust / hull.mass,
        across=hull.side_thrust / hull.mass,
        turn_rate=hull.turn_rate,
        roll_rate=hull.roll_rate,
    )
