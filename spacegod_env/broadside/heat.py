"""Heat, on the hulls that are too large to shed it through their skin. At 1 the sinks are full."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS
from spacegod_env.core.vectors import lerp

# In shares of what a hull makes when it fights flat out under full burn.
REACTOR, GUNS, DRIVE = 0.2, 0.45, 0.35
SKIN, RADIATORS = 0.35, 0.8
SINKS = 90.0  # s that a whole share, unshed, takes to fill them
THROTTLING, AT_THE_LIMIT = 0.6, 0.15
HOTTEST = 1.5
# Each second past the limit costs these shares of the crew and of every mount that burns.
SCALDED, BURNT = 0.003, 0.01
BURNS = dict.fromkeys(("gun", "launcher", "defence", "emitter", "engine"), BURNT)


def throttle(heat: Array, running_hot: Array) -> Array:
    """The share of their rate at which the guns reload and the drive runs."""
    throttled = lerp(1.0, AT_THE_LIMIT, jnp.clip((heat - THROTTLING) / (1 - THROTTLING), 0.0, 1.0))
    return jnp.where(running_hot, 1.0, throttled)


def build_up(heat: Array, firing: Array, burning: Array, throttled: Array, radiators: Array) -> Array:
    """`firing`, `burning` and `radiators` are shares: of the guns at work, of the drive, of the panels standing."""
    made = REACTOR + (GUNS * firing + DRIVE * burning) * throttled
    return jnp.clip(heat + (made - SKIN - RADIATORS * radiators) * (SECONDS / SINKS), 0.0, HOTTEST)


def overheated(heat: Array) -> Array:
    return heat > 1
