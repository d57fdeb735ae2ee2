"""The families of small craft: those that carve, the steady bomber, and the heavy fighter."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import lerp
from spacegod_env.flight.families import Assist, Handling, newtonian, register_family
from spacegod_env.flight.state import Body, Helm, Hull

SETTLED = 3.0  # time constants in which an ease comes within 5%


@pytree
class Gripping(Handling):
    grip: Array = tunable("push across the nose; 1 holds the tightest turn at corner speed", "", 0, 4)


@pytree
class Carving(Gripping):
    corner: Array = tunable("share of top speed up to which the turn is full", "", 0.05, 1)
    boosted_turn: Array = tunable("share of the turn that is left at full boost speed", "", 0.05, 1)


@register_family("light_fighter", Carving, strafe=0.5, reverse=0.25, grip=1.0, corner=0.6, boosted_turn=0.6)
@register_family("interceptor", Carving, strafe=0.6, reverse=0.25, grip=1.25, corner=0.75, boosted_turn=0.75)
@register_family("runner", Carving, strafe=0.35, reverse=0.25, grip=0.5, corner=0.4, boosted_turn=0.4)
def carving(body: Body, hull: Hull, handling: Carving, helm: Helm, drive: Array) -> Assist:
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


@pytree
class Steady(Gripping):
    throttle_authority: Array = tunable("share of the drive and retros that assist uses", "", 0.05, 1)


@register_family("bomber", Steady, strafe=0.25, reverse=0.25, grip=0.6, throttle_authority=0.6)
def steady(body: Body, hull: Hull, handling: Steady, helm: Helm, drive: Array) -> Assist:
    """One turn rate at any speed, so its corner speed is its top speed; a wide carve; a heavy throttle."""
    assist = newtonian(body, hull, handling, helm, drive)
    return replace(
        assist,
        ahead=assist.ahead * handling.throttle_authority,
        astern=assist.astern * handling.throttle_authority,
        across=jnp.maximum(assist.across, handling.grip * hull.top_speed * hull.turn_rate),
    )


@pytree
class Hefty(Handling):
    turn_cap: Array = tunable("share of the hull's turn rate that assist allows", "", 0.05, 1)
    surge: Array = tunable("assist's hardest push, as a multiple of the main drive", "", 1, 100)
    settle: Array = tunable("time to come within 5% of a new velocity", "s", 0.1, 10)
    boost_bleed: Array = tunable("time to shed the speed of a boost", "s", 0.1, 30)


@register_family(
    "heavy_fighter", Hefty, strafe=0.45, reverse=0.25, turn_cap=0.7, surge=45.0, settle=0.5, boost_bleed=2.0
)
def hefty(body: Body, hull: Hull, handling: Hefty, helm: Helm, drive: Array) -> Assist:
    """A flat turn, and a short ease to any velocity in place of a thrust-limited push."""
    assist = newtonian(body, hull, handling, helm, drive)
    hardest = assist.ahead * handling.surge
    bleeding = (drive == 1) & (body.attitude.axes().forward.dot(body.velocity) > 1.01 * hull.top_speed)
    return replace(
        assist,
        ahead=hardest,
        astern=hardest,
        across=hardest,
        turn_rate=hull.turn_rate * handling.turn_cap,
        ease_along=jnp.where(bleeding, handling.boost_bleed, handling.settle) / SETTLED,
        ease_across=handling.settle / SETTLED,
    )
