"""The Newtonian hull: thrust over mass and torque over inertia, with no speed cap."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import TICK
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3, share_within
from spacegod_env.flight.families import Assist, Family
from spacegod_env.flight.state import Body, Helm, Hull


def fly(
    body: Body,
    helm: Helm,
    family: Family,
    params: Params,
    ticks: int,
    gravity: Vec3 | None = None,
    dt: float = TICK,
) -> Body:
    """Hold the controls for one decision of `ticks` ticks. `gravity` is m/s² in the world frame."""
    hull, handling = figures(Hull, params), family.handling_in(params)
    helm = within_the_gate(helm)
    drive, boost = burn_boost(body.boost, hull, helm, ticks * dt)

    def tick(_: int, body: Body) -> Body:
        assist = family.model(body, hull, handling, helm, drive)
        spin = spin_up(body.spin, hull, helm, assist, dt)
        attitude = turn(body.attitude, spin, dt)
        axes = attitude.axes()
        falling = body.velocity if gravity is None else body.velocity + gravity * dt
        push = thrust(axes.to_own(falling), hull, helm, assist, drive, dt)
        velocity = falling + axes.to_world(push) * dt
        return Body(body.position + velocity * dt, velocity, attitude, spin, body.boost)

    flown: Body = jax.lax.fori_loop(0, ticks, tick, body)
    return replace(flown, attitude=flown.attitude.unit(), boost=boost)


def within_the_gate(helm: Helm) -> Helm:
    """A diagonal is no faster than a straight pull, in turning or in strafing."""
    turning = share_within(helm.pitch, helm.yaw, 1.0)
    strafing = share_within(helm.strafe_right, helm.strafe_down, 1.0)
    return replace(
        helm,
        pitch=helm.pitch * turning,
        yaw=helm.yaw * turning,
        strafe_right=helm.strafe_right * strafing,
        strafe_down=helm.strafe_down * strafing,
    )


def burn_boost(charge: Array, hull: Hull, helm: Helm, seconds: float) -> tuple[Array, Array]:
    """The drive's multiple and the charge left. It refills only once released, so it never stutters."""
    held = helm.boost > 0
    drive = jnp.where(held & (charge > 0), hull.boost_factor, 1.0)
    return drive, jnp.clip(charge + seconds / jnp.where(held, -hull.boost_seconds, hull.boost_refill), 0.0, 1.0)


@fenced
def spin_up(spin: Vec3, hull: Hull, helm: Helm, assist: Assist, dt: float) -> Vec3:
    """The stick asks for rates. Each axis gets there on its own, with no gyroscopic coupling."""

    def toward(rate: Array, wanted: Array, inertia: Array) -> Array:
        most = hull.torque / inertia * dt
        return rate + jnp.clip(wanted - rate, -most, most)

    turn_rate = jnp.where(helm.drift > 0, hull.turn_rate, assist.turn_rate)
    return Vec3(
        toward(spin.x, helm.roll * hull.roll_rate, hull.roll_inertia),
        toward(spin.y, helm.pitch * turn_rate, hull.pitch_inertia),
        toward(spin.z, helm.yaw * turn_rate, hull.yaw_inertia),
    )


@fenced
def turn(attitude: Quat, spin: Vec3, dt: float) -> Quat:
    return attitude @ Quat.turning(spin * dt)


@fenced
def thrust(velocity: Vec3, hull: Hull, helm: Helm, assist: Assist, drive: Array, dt: float) -> Vec3:
    """Acceleration in the hull's own frame, given its velocity in that frame."""
    return select(helm.drift > 0, raw_thrust(hull, helm, drive), assisted_thrust(velocity, assist, dt))


def raw_thrust(hull: Hull, helm: Helm, drive: Array) -> Vec3:
    along = jnp.where(helm.throttle > 0, hull.main_thrust * drive, hull.retro_thrust)
    force = Vec3(helm.throttle * along, helm.strafe_right * hull.side_thrust, helm.strafe_down * hull.side_thrust)
    return force * (1.0 / hull.mass)


def assisted_thrust(velocity: Vec3, assist: Assist, dt: float) -> Vec3:
    """Never more than lands on the wanted velocity in this tick, so there is no overshoot."""
    needed = (assist.velocity - velocity) * (1 / dt)
    share = share_within(needed.y, needed.z, assist.across)
    return Vec3(jnp.clip(needed.x, -assist.astern, assist.ahead), needed.y * share, needed.z * share)
