"""A fired round: it keeps its speed, bends its track only slightly, and has no controls."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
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
    """Steer out the miss that would remain if the target held its course."""
    speed, track = body.velocity.length(), body.velocity.unit()
    offset, drift = target.position - body.position, target.velocity - body.velocity
    to_go = -offset.dot(drift) / jnp.maximum(drift.dot(drift), 1.0)
    wanted = (offset + drift * to_go).across(track) * (3 / jnp.maximum(to_go, seconds) ** 2)
    # Once past the target it flies on, and is lost.
    push = wanted * jnp.where(to_go > 0, jnp.minimum(ballistics.correction / wanted.length(), 1.0), 0.0)
    velocity = (body.velocity + push * seconds).unit() * speed
    return _nose_on_track(replace(body, position=body.position + velocity * seconds, velocity=velocity))


def _nose_on_track(body: Body) -> Body:
    return replace(body, attitude=Quat.pointing(body.velocity.unit()))
