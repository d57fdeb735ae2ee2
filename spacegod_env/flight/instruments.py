"""The pilot's role, and what any pilot sees of its own flight."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Role
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.flight.families import Family
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.state import Body, Helm, Hull

PILOT = Role("pilot", version=1, ticks=3)


@pytree
class Instruments:
    velocity: Vec3 = reading("own velocity", "m/s", scale=400, low=-10, high=10)
    spin: Vec3 = reading("rates of roll, pitch and yaw", "rad/s", scale=3, low=-4, high=4)
    boost: Array = reading("share of boost charge left", low=0)
    top_speed: Array = reading("speed at full throttle", "m/s", scale=400, low=0, high=2.5)
    turn_rate: Array = reading("full stick's rate at this speed, assist on", "rad/s", scale=3, low=0, high=3)
    strafe_speed: Array = reading("speed at full strafe", "m/s", scale=400, low=0, high=2.5)
    grip: Array = reading("assist's push across the nose", "m/s²", scale=1000, low=0, high=10)


def instruments(body: Body, axes: Axes, family: Family | Formation, params: Params) -> Instruments:
    hull, zero = figures(Hull, params), jnp.zeros_like(body.boost)
    strafing = Helm(zero, zero, zero, zero, strafe_right=zero + 1, strafe_down=zero, boost=zero, drift=zero)
    assist = family.assist(body, strafing, zero + 1, params)
    return Instruments(
        velocity=axes.to_own(body.velocity),
        spin=body.spin,
        boost=body.boost,
        top_speed=hull.top_speed,
        turn_rate=assist.turn_rate,
        strafe_speed=assist.velocity.y,
        grip=assist.across,
    )


@pytree
class Track:
    """A hull in the global state."""

    position: Vec3 = reading("position, world frame", "m", scale=3000, low=-100, high=100)
    velocity: Vec3 = reading("velocity, world frame", "m/s", scale=400, low=-30, high=30)
    nose: Vec3 = reading("where it points, world frame")
    down: Vec3 = reading("where its floor faces, world frame")
    spin: Vec3 = reading("rates of roll, pitch and yaw", "rad/s", scale=3, low=-4, high=4)
    boost: Array = reading("share of boost charge left", low=0)


def track(body: Body) -> Track:
    axes = body.attitude.axes()
    return Track(body.position, body.velocity, axes.forward, axes.down, body.spin, body.boost)
