"""Flight families: what the flight computer asks of a hull while assist is on.

A family is a stateless model and a table of handling figures. Add one with `register_family`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3, lerp
from spacegod_env.flight.state import Body, Helm, Hull


@pytree
class Assist:
    """A velocity to chase, and what the flight computer may use to do it."""

    velocity: Vec3  # m/s, own frame
    ahead: Array  # m/s² along the nose
    astern: Array  # m/s² against it
    across: Array  # m/s² across it
    turn_rate: Array  # rad/s at full stick


# (body, hull, the family's handling table, helm, boost's multiple of the drive)
Model = Callable[[Body, Hull, Any, Helm, Array], Assist]


@dataclass(frozen=True)
class Family:
    model: Model
    handling: type  # a table of tunables
    defaults: tuple[tuple[str, float], ...]

    def handling_in(self, params: Params) -> Any:
        return figures(self.handling, params)


FAMILIES: dict[str, Family] = {}


def register_family(name: str, handling: type, defaults: Mapping[str, float]) -> Callable[[Model], Model]:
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


@register_family("newtonian", Handling, {"strafe": 0.35, "reverse": 0.25})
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
    )


@pytree
class Carving(Handling):
    grip: Array = tunable("push across the nose; 1 holds the tightest turn at corner speed", "", 0, 4)
    corner: Array = tunable("share of top speed up to which the turn is full", "", 0.05, 1)
    boosted_turn: Array = tunable("share of the turn that is left at full boost speed", "", 0.05, 1)


@register_family(
    "light_fighter", Carving, {"strafe": 0.5, "reverse": 0.25, "grip": 1.0, "corner": 0.6, "boosted_turn": 0.6}
)
def light_fighter(body: Body, hull: Hull, handling: Carving, helm: Helm, drive: Array) -> Assist:
    """The track carves after the nose, and the turn widens past corner speed."""
    assist = newtonian(body, hull, handling, helm, drive)
    corner_speed = handling.corner * hull.top_speed
    taper = jnp.maximum(hull.boost_factor * hull.top_speed - corner_speed, 1.0)
    overspeed = jnp.clip((body.velocity.length() - corner_speed) / taper, 0.0, 1.0)
    return replace(
        assist,
        across=jnp.maximum(assist.across, handling.grip * corner_speed * hull.turn_rate),
        turn_rate=hull.turn_rate * lerp(1.0, handling.boosted_turn, overspeed),
    )
