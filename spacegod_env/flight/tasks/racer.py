"""The scripted racer. Skill sets how near its hull's limits it flies."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3, lerp
from spacegod_env.flight.autopilot.hands import burn, flip_seconds, hands_off, point
from spacegod_env.flight.capitals import FLANK, FULL, HALF, SLOW, TelegraphOrder
from spacegod_env.flight.panel import Panel
from spacegod_env.flight.rig import Orders

CARVES = 1.5  # a hull whose grip is this many times its main drive turns best with assist on
FLAT_OUT = 2.5  # times top speed; more than any boost gives


@pytree
class NextRing:
    direction: Vec3 = reading("direction to the next ring")
    distance: Array = reading("distance to it", "m", scale=1000, low=0, high=300)
    facing: Vec3 = reading("its axis")
    onward: Vec3 = reading("direction from it to the ring after")
    radius: Array = reading("its radius", "m", scale=100, low=0, high=200)
    leg: Array = reading("distance between rings", "m", scale=2000, low=0, high=50)
    left: Array = reading("rings left to pass", scale=10, low=0, high=2)


def race(layout: Layout, observation: Array, skill: Array, memory: Array) -> tuple[Orders, Array]:
    panel, ring = layout.read_all(Panel, observation), layout.read("ring", NextRing, observation)
    carves = (panel.drive.assisted > 0) & (panel.flight.grip > CARVES * panel.drive.thrust)
    return select(carves, _carve(panel, ring, skill), _turn_and_burn(panel, ring, skill)), memory


def _carve(panel: Panel, ring: NextRing, skill: Array) -> Orders:
    """Point at the ring, as fast as the grip can take the bend beyond it."""
    flight, slide = panel.flight, panel.flight.velocity.across(ring.direction)
    off = jnp.where(ring.direction.x > 0, jnp.hypot(ring.direction.y, ring.direction.z), 1.0)
    holds_the_bend = jnp.where(ring.left > 1.5, jnp.sqrt(0.9 * flight.grip * ring.leg), jnp.inf)
    turns_inside = flight.turn_rate * ring.distance / (2 * off + 0.05)
    bold = flight.top_speed * lerp(0.6, FLAT_OUT, skill**2)
    throttle = jnp.minimum(jnp.minimum(holds_the_bend, turns_inside), bold) / flight.top_speed
    # A sliding hull points past the ring, so that the grip keeps working until the track is on it.
    pitch, yaw = point(ring.direction * (flight.velocity.length() + 1) - slide, panel, flight.turn_rate)
    boost = (throttle > 1.1) & (flight.velocity.length() < throttle * flight.top_speed)
    step = jnp.select([boost, throttle > 0.75, throttle > 0.35], [FLANK, FULL, HALF], SLOW)
    orders = hands_off(panel)
    helm = replace(
        orders.helm, pitch=pitch, yaw=yaw, throttle=throttle, boost=2.0 * boost - 1, drift=-orders.helm.drift
    )
    return replace(orders, helm=helm, telegraph=TelegraphOrder(step - panel.telegraph.step))


def _turn_and_burn(panel: Panel, ring: NextRing, skill: Array) -> Orders:
    """Kill the drift across the line to the ring first, and spend what is left on speed."""
    velocity, drive = panel.flight.velocity, panel.drive
    closing, slide = velocity.dot(ring.direction), velocity.across(ring.direction)
    flip = flip_seconds(drive)
    # The speed whose sideways part, after a bend, can be burnt off well within a leg.
    speed = lerp(0.7, 1.0, skill) * ring.leg / (1.5 * jnp.sqrt(ring.leg / drive.thrust) + 0.3 * flip)
    seconds = ring.distance / jnp.maximum(closing, 0.3 * speed)
    across = slide * (-1 / jnp.maximum(seconds / 4, 0.15 * flip))
    spare = jnp.sqrt(jnp.maximum(drive.thrust**2 - across.dot(across), 0.0))
    along = jnp.clip((speed - closing) / (0.5 + flip / 4), -0.5 * drive.thrust, jnp.maximum(spare, 0.1 * drive.thrust))
    push = across + ring.direction * along - panel.pull
    # With little to do, it keeps its nose on the ring and leaves that little to the thrusters.
    return burn(push, panel, push + ring.direction * (0.5 * jnp.maximum(drive.side - push.length() / 2, 0.0)))
