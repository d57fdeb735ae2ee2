"""A fired round: it keeps its speed, bends its track only slightly, and has no controls."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.state import Body


@pytree
class Ballistics:
    launch_speed: Array = tunable("speed on top of the launcher's own", "m/s", 1, 50_000)
    correction: Array = tunable("hardest sideways push", "m/s²", 0, 2000)


def fire_round(launcher: Body, direction: Vec3, ballistics: Ballistics) -> Body:
    velocity = launcher.velocity + direction * ballistics.launch_speed
    return _nose_on_track(replace(launcher, velocity=velocity, spin=launcher.spin * 0.0))


def fly_round(body: Body, target: Body, ballistics: Ballistics, seconds: float) -> Body:
    offset, drift = target.position - body.position, target.velocity - body.velocity
    velocity = bend_track(body.velocity, offset, drift, ballistics.correction, seconds)
    return _nose_on_track(replace(body, position=body.position + velocity * seconds, velocity=velocity))


def time_to_go(offset: Vec3, drift: Vec3) -> Array:
    """Seconds until a target at `offset`, with the relative velocity `drift`, is nearest."""
    return -offset.dot(drift) / jnp.maximum(drift.dot(drift), 1.0)


@fenced
def bend_track(velocity: Vec3, offset: Vec3, drift: Vec3, hardest: Array, seconds: float) -> Vec3:
    """Steer out the miss that would remain if the target held its course. Once past it, fly on."""
    speed, to_go = fenced(lambda: (velocity.length(), time_to_go(offset, drift)))()
    # Three times the push that would just do, except at the last, where that would overshoot.
    haste = jnp.where(to_go > 0, 1 / jnp.maximum(to_go**2 / 3, seconds**2), 0.0)
    wanted = fenced(Vec3.across)((offset + drift * to_go) * haste, velocity * (1 / speed))
    bent = fenced(lambda: velocity + wanted.at_most(hardest) * seconds)()
    return bent * (speed / bent.length())


def _nose_on_track(body: Body) -> Body:
    return replace(body, attitude=Quat.pointing(body.velocity.unit()))
