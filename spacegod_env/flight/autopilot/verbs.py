"""GOTO, STOP and ORBIT. Each works from the live hull, so a weak one flips earlier and gets no help."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Scalar, Vec3
from spacegod_env.flight.autopilot.hands import ALIGNED, burn, flip_seconds, hands_off, nudge
from spacegod_env.flight.gravity import FADE_FROM
from spacegod_env.flight.panel import Panel
from spacegod_env.flight.rig import Orders

STANDOFF = 500.0  # m from hull to surface at which GOTO comes to rest
BRAKING = 0.85  # share of the main drive that it plans to brake with
APPROACH_FLOOR = 15.0  # m/s; the last stretch never crawls
HANDOVER = 30.0  # m left for the jets
RESPONSE = 0.4  # s in which it takes out an error of velocity

JETS_BELOW = 100.0  # m/s under which STOP does not turn the hull
AT_REST_ALIGNED, AT_REST, SETTLED = 2.0, 7.5, 0.1  # m/s

ORBIT_CLEARANCE = 1.1  # of the least distance that keeps the hull off the surface
ORBIT_CEILING = 0.95 * FADE_FROM  # radii
ORBIT_DEADBAND = 0.002  # of orbital speed


@fenced
def stop(panel: Panel) -> tuple[Orders, Array]:
    """Also returns whether the hull is at rest. A crumb of drift is not worth a flip."""
    velocity, speed = panel.flight.velocity, panel.flight.velocity.length()
    jets = (speed < JETS_BELOW) & (panel.rcs.store > speed)
    push = velocity * (-1 / RESPONSE) - panel.pull
    # Gravity across the track is met in full, and along it the drive gives all that it has left.
    nose = -velocity.unit() * jnp.minimum(speed / RESPONSE, panel.drive.thrust) - panel.pull
    at_rest = jnp.where(jets, SETTLED, jnp.where(nose.x > ALIGNED * nose.length(), AT_REST_ALIGNED, AT_REST))
    return select(jets, nudge(push, panel, jets), burn(nose, panel)), speed <= at_rest


@fenced
def goto(
    panel: Panel, braking: Array, standoff: Scalar = STANDOFF, authority: Scalar = BRAKING
) -> tuple[Orders, Array, Array]:
    """Burn, flip early, brake, and settle. Also returns whether it is braking, and whether it has arrived."""
    toward, velocity, drive = panel.mark.direction, -panel.mark.velocity, panel.drive
    gap, closing, speed = panel.mark.gap - standoff, velocity.dot(toward), velocity.length()
    jets = panel.rcs.store > jnp.minimum(speed, APPROACH_FLOOR) + 1
    brake = jnp.maximum(authority * drive.thrust - jnp.maximum(panel.pull.dot(toward), 0.0), 0.05 * drive.thrust)

    def envelope(distance: Array) -> Array:
        """The closing speed that can still be cancelled from here."""
        left = jnp.maximum(distance - jnp.where(jets, HANDOVER, 0.0), 0.0)
        return jnp.sqrt(jnp.where(jets, APPROACH_FLOOR**2, 0.0) + 2 * brake * left)

    must_flip = closing > envelope(gap - closing * flip_seconds(drive))
    braking = must_flip | (braking & (closing > 0.25 * envelope(gap)))
    allowed = jnp.maximum(envelope(gap), 1e-3)
    slowing = jnp.clip(brake * closing / allowed + (closing - allowed) / RESPONSE, 0.0, drive.thrust)
    straighten = (velocity.across(toward) * (-1 / (RESPONSE + flip_seconds(drive) / 4))).at_most(0.5 * drive.thrust)
    along = jnp.where(braking, -slowing, drive.thrust)
    push = toward * along + straighten - panel.pull
    # While it coasts to the braking point, the drive stays pointed at the mark.
    nose = toward * jnp.where(braking, -jnp.maximum(slowing, brake), along) + straighten - panel.pull.across(toward)
    settling = jnp.where(jets, (gap < HANDOVER + 5) & (speed < JETS_BELOW), (gap < 5) & (closing < AT_REST))
    orders = select(settling, _settle(panel, gap, jets), burn(push, panel, nose))
    return orders, braking, (jnp.abs(gap) < 1) & (speed < 5 * SETTLED)


def _settle(panel: Panel, gap: Array, jets: Array) -> Orders:
    drive = panel.drive
    fine = jnp.where(jets, panel.rcs.push, jnp.maximum(jnp.minimum(drive.side, drive.retro), 0.02 * drive.thrust))
    speed = jnp.minimum(jnp.minimum(jnp.sqrt(0.5 * fine * jnp.abs(gap)), 0.7 * jnp.abs(gap)), APPROACH_FLOOR)
    wanted = panel.mark.direction * (jnp.sign(gap) * speed)
    return nudge((wanted + panel.mark.velocity) * (1 / RESPONSE) - panel.pull, panel, jets)


def stable_band(panel: Panel) -> tuple[Array, Array]:
    """The least and greatest radius of an orbit. The least may be the greater: then there is none."""
    return ORBIT_CLEARANCE * panel.sky.clearance, ORBIT_CEILING * panel.sky.radius


def orbital_velocity(panel: Panel) -> Vec3:
    """That of the circular orbit through here, the way that the hull is already going round."""
    sky = panel.sky
    # A hull that is not going round at all sets off along its nose.
    tangent = (panel.flight.velocity + Vec3.full(sky.pull.shape, 0.1, 0.01)).across(sky.up).unit()
    return tangent * jnp.sqrt(sky.pull * sky.distance)


@fenced
def orbit(panel: Panel, radius: Array, haste: Scalar = 1.0) -> Orders:
    """Circularise at `radius` and keep the ring with small burns. It never completes."""
    sky, velocity, drive = panel.sky, panel.flight.velocity, panel.drive
    circular = orbital_velocity(panel)
    speed = circular.length()
    # Beyond the fade there is no orbit to speak of, so it comes in at what the drive can stop.
    climb_limit = haste * jnp.maximum(0.35 * speed, 0.1 * jnp.sqrt(drive.thrust * sky.radius))
    climb = climb_limit * jnp.clip((radius - sky.distance) / (0.1 * sky.radius), -1.0, 1.0)
    missing = circular + sky.up * climb - velocity
    going_round = velocity.across(sky.up)
    sinking = sky.pull - going_round.dot(going_round) / jnp.maximum(sky.distance, 1.0)
    push = (missing * (1 / (RESPONSE + flip_seconds(drive) / 2))).at_most(drive.thrust) + sky.up * sinking
    jets = panel.rcs.store > 2 * missing.length()
    return select(missing.length() < ORBIT_DEADBAND * speed, hands_off(panel), nudge(push, panel, jets))
