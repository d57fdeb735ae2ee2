"""Turning a wanted push into stick, throttle and jets."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import absent
from spacegod_env.core.pytrees import select
from spacegod_env.core.vectors import TINY, Vec3
from spacegod_env.flight.panel import Drive, Panel
from spacegod_env.flight.rcs import Jets
from spacegod_env.flight.rig import Orders
from spacegod_env.flight.state import Helm

ALIGNED = 0.95  # cosine within which the main drive is worth lighting
SWING_BRAKE = 0.7  # share of the attitude thrusters that it counts on to stop a swing
AIM = 6.0  # 1/s at which the last of an error is taken out


def hands_off(panel: Panel) -> Orders:
    """Drifting, with every thruster cold."""
    like = panel.flight.boost
    orders = Orders(**{name: absent(system, like) for name, system in Orders.__annotations__.items()})
    return replace(orders, helm=replace(orders.helm, drift=like * 0 + 1))


def flip_seconds(drive: Drive) -> Array:
    """Time to swing through 180° and stop."""
    return jnp.pi / drive.turn_rate + drive.turn_rate / jnp.maximum(drive.spin_up * SWING_BRAKE, 1e-6) + 2 / AIM


def point(nose: Vec3, panel: Panel, full_rate: Array) -> tuple[Array, Array]:
    """Pitch and yaw that swing the nose onto a direction and stop it there. `full_rate` is full stick's."""
    drive, off = panel.drive, jnp.sqrt(nose.y**2 + nose.z**2 + TINY)
    angle = jnp.arctan2(off, nose.x + 1e-4)
    rate = jnp.minimum(jnp.minimum(angle * AIM, jnp.sqrt(2 * SWING_BRAKE * drive.spin_up * angle)), full_rate)
    dead_astern = (nose.x < 0) & (off < -1e-3 * nose.x)
    wanted = -nose.z / off * rate, jnp.where(dead_astern, rate, nose.y / off * rate)

    def stick(wanted: Array, now: Array) -> Array:
        # Under the drag law the stick is a push on the spin, so it must lead.
        lead = jnp.where(drive.angular_drag > 0, (wanted - now) * AIM / jnp.maximum(drive.angular_drag, 1.0), 0.0)
        return (wanted + lead) / jnp.maximum(full_rate, 1e-6)

    return stick(wanted[0], panel.flight.spin.y), stick(wanted[1], panel.flight.spin.z)


def burn(push: Vec3, panel: Panel, nose: Vec3 | None = None) -> Orders:
    """Swing the main drive onto a push (m/s²), and light it once aligned. The side thrusters trim."""
    nose = push if nose is None else nose
    pitch, yaw = point(nose, panel, panel.drive.turn_rate)
    aligned = nose.x > ALIGNED * nose.length()
    thrusters = _thrusters(push * jnp.where(aligned, 1.0, 0.0), panel)
    return replace(hands_off(panel), helm=replace(thrusters, pitch=pitch, yaw=yaw))


def nudge(push: Vec3, panel: Panel, jets: Array) -> Orders:
    """A small push without turning: on the RCS if `jets`, else on the thrusters if they suffice."""
    drive, idle = panel.drive, hands_off(panel)
    stick = push * (1 / jnp.maximum(push.length(), jnp.maximum(panel.rcs.push, 1e-6)))
    on_jets = replace(idle, rcs=Jets(jnp.ones_like(stick.x), stick.x, stick.y, stick.z))
    suffice = (push.y**2 + push.z**2 <= drive.side**2) & (-push.x <= drive.retro)
    return select(jets, on_jets, select(suffice, replace(idle, helm=_thrusters(push, panel)), burn(push, panel)))


def _thrusters(push: Vec3, panel: Panel) -> Helm:
    drive = panel.drive

    def share(wanted: Array, most: Array) -> Array:
        return jnp.clip(wanted / jnp.maximum(most, 1e-6), -1.0, 1.0)

    return replace(
        hands_off(panel).helm,
        throttle=share(push.x, jnp.where(push.x > 0, drive.thrust, drive.retro)),
        strafe_right=share(push.y, drive.side),
        strafe_down=share(push.z, drive.side),
    )
