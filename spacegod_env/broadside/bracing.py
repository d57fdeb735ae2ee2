"""A braced crew takes half of every hit for three seconds, and fires nothing meanwhile."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS
from spacegod_env.core.roles import INSTANT

LASTS, LOCKOUT = 3.0, 12.0  # s from the order
BRACED_DAMAGE = 0.5


def brace(since: Array, ordered: Array) -> Array:
    """The seconds since the crew last braced, as a decision begins."""
    return jnp.where(ordered & (lockout(since) < INSTANT), 0.0, since + SECONDS)


def braced(since: Array) -> Array:
    return since < LASTS - INSTANT


def time_left(since: Array) -> Array:
    """Of the brace, once this decision is over."""
    return jnp.maximum(LASTS - SECONDS - since, 0.0)


def lockout(since: Array) -> Array:
    return jnp.maximum(LOCKOUT - SECONDS - since, 0.0)
