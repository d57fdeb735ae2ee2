"""Drill, from 0 for recruits to 1: marines get better by the day, and replacements set them back."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

DRILL_BONUS = 0.3  # what full drill adds to a marine's worth
DRILL_DAYS = 180.0  # from raw to fully drilled


def drilled(drill: ArrayLike, days: ArrayLike, full_after: ArrayLike = DRILL_DAYS) -> Array:
    return jnp.minimum(jnp.divide(days, full_after) + drill, 1.0)


def diluted(drill: ArrayLike, veterans: ArrayLike, recruits: ArrayLike) -> Array:
    """The mean drill once recruits have joined."""
    return jnp.multiply(drill, veterans) / jnp.maximum(jnp.add(veterans, recruits), 1)


def training(quality: ArrayLike, drill: ArrayLike, bonus: ArrayLike = DRILL_BONUS) -> Array:
    """What one marine is worth, boarding or repelling. `quality` is its faction's, and 1 is the usual."""
    return (1 + jnp.multiply(bonus, drill)) * quality
