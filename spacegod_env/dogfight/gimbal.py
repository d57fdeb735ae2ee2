"""A gimballed gun trains itself on a lead point inside its cone, a little late."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3, within_cone


@pytree
class Gimbal:
    gimbal: Array = tunable("half-angle of the gimbal's cone; 0 fixes the gun", "rad", 0, 0.8)
    gimbal_lag: Array = tunable("time constant of its tracking", "s", 0.01, 10)


@pytree
class GimbalStatus:
    cone: Array = reading("half-angle within which the gun trains itself", "rad", scale=0.2, low=0, high=4)
    barrel: Vec3 = reading("where the gun points")


def train(barrel: Vec3, lead_point: Vec3, gimbal: Gimbal, seconds: float) -> Vec3:
    """The barrel `seconds` later, in the hull's own frame. With nothing in its cone it centres."""
    nose = Vec3.full(barrel.x.shape, x=1.0)
    wanted = select(within_cone(lead_point, nose, gimbal.gimbal), lead_point.unit(), nose)
    return (wanted + (barrel - wanted) * jnp.exp(-seconds / gimbal.gimbal_lag)).unit()
