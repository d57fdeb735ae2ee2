"""A boarding as a viewer is shown it: the hull adrift, and the boarders' craft standing off its side."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.designs import stock_design
from spacegod_env.core.cast import Model
from spacegod_env.core.frames import Ships, Stage
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.models import model_of
from spacegod_env.flight.roster import ship_class

CRAFT = "shuttle"
STAND_OFF, ABOVE = 0.8, 0.05  # in lengths of the hull
TUMBLE = 0.02  # rad/s at which the hull rolls, with nobody at its helm


def models(hull: str, attacker: int) -> list[Model]:
    return [model_of(ship_class(CRAFT) if seat == attacker else stock_design(hull).hull) for seat in range(2)]


def stage(hull: str, attacker: int, entry: Array, seconds: Array) -> Stage:
    """The craft keeps abreast of the first landing, and faces the hull. `entry` and `seconds` are (envs,)."""
    length, zero = stock_design(hull).hull.figures["length"], jnp.zeros((2, *entry.shape), jnp.float32)
    is_craft = zero.at[attacker].set(1.0)
    position = Vec3(entry * 0.15 * is_craft, -STAND_OFF * is_craft, -ABOVE * is_craft) * length
    half = jnp.where(is_craft, jnp.pi / 2, TUMBLE * seconds) / 2  # of the craft's yaw, and of the hull's roll
    attitude = Quat(jnp.cos(half), jnp.sin(half) * (1 - is_craft), zero, jnp.sin(half) * is_craft)
    still = Vec3.full(zero.shape)
    return Stage(Ships(position, still, attitude, zero + 1, zero, zero.astype(jnp.int32) - 1, still))
