"""The Newtonian hull: thrust over mass and torque over inertia, with no speed cap."""

from collections.abc import Callable
from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import TICK
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Scalar, Vec3, share_within
from spacegod_env.flight.families import Assist, Family
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.state import Body, Helm, Hull

Pull = Callable[[Vec3], Vec3]  # from a position to an acceleration, in the world frame


def fly(
    body: Body,
    helm: Helm,
    family: Family | Formation,
    params: Params,
    ticks: int,
    *,
    pull: Pull | None = None,
    overdrive: Array | None = None,
    delta_v: Array | None = None,
    dt: float = TICK,
) -> Body:
    """Hold the controls for one decision of `ticks` ticks.

    `pull` is what acts on the hull besides its drive, `overdrive` the cruise drive's multiple, and `delta_v`
    what full tanks hold. A flight without one pays nothing for it.
    """
    hull, helm = figures(Hull, params), within_the_gate(helm)
    drive, boost = burn_boost(body.boost, hull, helm, ticks * dt)
    drive = drive if overdrive is None else jnp.maximum(drive, overdrive)

    def tick(_: int, body: Body) -> Body:
        assist = family.assist(body, helm, drive, params)
        spin = spin_up(body.spin, hull, helm, assist, dt)
        attitude = turn(body.attitude, spin, dt)
        axes = attitude.axes()
        falling = body.velocity if pull is None else body.velocity + pull(body.position) * dt
        push, spent = thrust(axes.to_own(falling), hull, helm, assist, drive, dt), body.spent
        if delta_v is not None and spent is not None:
            push, spent = pay_for(push, spent, delta_v, dt)
        velocity = falling + axes.to_world(push) * dt
        return Body(body.position + velocity * dt, velocity, attitude, spin, body.boost, spent)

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
    drifting = helm.drift > 0

    def toward(rate: Array, stick: Array, free: Array, assisted: Array, inertia: Array) -> Array:
        most = jnp.maximum(hull.torque / inertia, jnp.where(drifting, 0.0, assist.least_spin_up)) * dt
        return rate + jnp.clip(stick * jnp.where(drifting, free, assisted) - rate, -most, most)

    return Vec3(
        toward(spin.x, helm.roll, hull.roll_rate, assist.roll_rate, hull.roll_inertia),
        toward(spin.y, helm.pitch, hull.turn_rate, assist.turn_rate * assist.pitch_factor, hull.pitch_inertia),
        toward(spin.z, helm.yaw, hull.turn_rate, assist.turn_rate, hull.yaw_inertia),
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

    def haste(ease: Scalar) -> Array:
        return 1 / jnp.maximum(ease + dt / 2, dt)

    missing = assist.velocity - velocity
    along = jnp.clip(missing.x * haste(assist.ease_along), -assist.astern, assist.ahead)
    across = missing * haste(assist.ease_across)
    share = share_within(across.y, across.z, assist.across)
    return Vec3(along, across.y * share, across.z * share)


@fenced
def pay_for(push: Vec3, spent: Array, delta_v: Array, dt: float) -> tuple[Vec3, Array]:
    """As much of the push as the tanks can pay for: a dry hull only coasts."""
    cost = jnp.sqrt(push.dot(push)) * dt
    paid = jnp.clip(delta_v - spent, 0.0, cost)
    return push * jnp.where(paid < cost, paid / cost, 1.0), spent + paid
