"""Capital ships: an engine telegraph, steerage way, a keel, and a turn fitted to the come-about time."""

from dataclasses import replace
from math import pi

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import lever, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import lerp
from spacegod_env.flight.families import Assist, Handling, newtonian, register_family
from spacegod_env.flight.state import Body, Helm, Hull

ASTERN, STOP, SLOW, HALF, FULL, FLANK = range(6)


@pytree
class Steerage(Handling):
    slow: Array = tunable("Slow, as a share of top speed", "", 0.01, 1)
    half: Array = tunable("Half, the fighting speed, as a share of top speed", "", 0.05, 0.95)
    spool: Array = tunable("time constant with which it eases to the telegraph's speed", "s", 0, 60)
    come_about: Array = tunable("time to turn through 180° at Half", "s", 1, 600)
    pivot_turn: Array = tunable("share of the peak turn at Stop", "", 0.01, 1)
    full_turn: Array = tunable("share of the peak turn at Full", "", 0.01, 1)
    flank_turn: Array = tunable("share of the peak turn at Flank", "", 0.01, 1)
    keel: Array = tunable("push across the hull, over top speed times the peak turn", "", 0, 4)
    pitch_factor: Array = tunable("pitch as a multiple of yaw", "", 0.05, 2)
    roll_factor: Array = tunable("roll as a multiple of the peak turn", "", 0.05, 2)


@register_family(
    "capital",
    Steerage,
    strafe=0.1,
    reverse=0.4,
    slow=0.25,
    half=0.5,
    spool=4.0,
    come_about=10.0,
    pivot_turn=0.25,
    full_turn=0.7,
    flank_turn=0.6,
    keel=0.75,
    pitch_factor=1.0,
    roll_factor=1.0,
)
def capital(body: Body, hull: Hull, handling: Steerage, helm: Helm, drive: Array) -> Assist:
    """Nothing levels it or holds it to a plane."""
    assist = newtonian(body, hull, handling, helm, drive)
    spin_up, peak = fit_come_about(hull.torque / hull.yaw_inertia, handling.come_about)
    return replace(
        assist,
        across=jnp.maximum(assist.across, handling.keel * hull.top_speed * peak),
        turn_rate=peak * steerage(body.velocity.length() / hull.top_speed, hull, handling),
        roll_rate=peak * handling.roll_factor,
        pitch_factor=handling.pitch_factor,
        ease_along=handling.spool,
        least_spin_up=spin_up,
    )


def fit_come_about(spin_up: Array, seconds: Array) -> tuple[Array, Array]:
    """The spin-up a and the rate r of a half turn that takes pi/r + r/a = `seconds`."""
    least = 4 * pi / seconds**2
    spin_up = jnp.where(spin_up < least, 1.25 * least, spin_up)
    # The smaller root, in the form that keeps its precision for strong thrusters.
    return spin_up, 2 * pi / seconds / (1 + jnp.sqrt(jnp.maximum(1 - least / spin_up, 0.0)))


def steerage(way: Array, hull: Hull, handling: Steerage) -> Array:
    """The share of the peak turn, at `way` times top speed: a ship needs way on to steer."""

    def between(slower: Array | float, faster: Array | float) -> Array:
        return jnp.clip((way - slower) / jnp.maximum(faster - slower, 1e-6), 0.0, 1.0)

    rising = lerp(handling.pivot_turn, 1.0, between(0.0, handling.half))
    falling = lerp(rising, handling.full_turn, between(handling.half, 1.0))
    return lerp(falling, handling.flank_turn, between(1.0, hull.boost_factor))


@pytree
class TelegraphOrder:
    ring: Array = lever("past ±0.5, ring a capital's telegraph one step ahead or astern", (-1.0, 0.0, 1.0))


@pytree
class TelegraphStatus:
    step: Array = reading("0 Full Astern, 1 Stop, 2 Slow, 3 Half, 4 Full, 5 Flank", scale=5, low=0)


def _throttles(handling: Steerage) -> list[Array | float]:
    return [-1.0, 0.0, handling.slow, handling.half, 1.0]


def nearest_step(way: Array, handling: Steerage) -> Array:
    """The step for a hull that is taken in hand at `way` times top speed."""
    speeds = [-handling.reverse, *_throttles(handling)[1:]]
    return jnp.asarray(sum(way > (speeds[step] + speeds[step + 1]) / 2 for step in range(FULL)), jnp.int32)


def ring(step: Array, order: TelegraphOrder, boost: Array) -> Array:
    """The telegraph holds its step until it is rung again, or Flank has spent the boost."""
    rung = step + (order.ring > 0.5) - (order.ring < -0.5)
    return jnp.clip(rung, ASTERN, jnp.where(boost > 0, FLANK, FULL))


def under_telegraph(helm: Helm, step: Array, handling: Steerage) -> Helm:
    """The telegraph works the throttle. The boost button is a Flank that lasts while it is held."""
    flank = (step == FLANK) | (helm.boost > 0)
    throttle = jnp.select([~flank & (step == each) for each in range(FULL)], _throttles(handling)[:FULL], 1.0)
    return replace(helm, throttle=throttle, boost=jnp.where(flank, 1.0, -1.0))
