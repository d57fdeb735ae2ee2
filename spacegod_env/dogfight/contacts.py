"""How another ship appears to a pilot, in the pilot's own frame."""

from dataclasses import replace
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.dogfight.guns import lead
from spacegod_env.flight.state import Body

T = TypeVar("T")


@pytree
class Trace:
    """What anyone can see of a ship."""

    position: Vec3  # m
    velocity: Vec3  # m/s
    nose: Vec3
    spin: Vec3  # rad/s
    radius: Array  # m
    hull: Array  # share left
    shield: Array


@pytree
class Contact:
    present: Array = reading("1 while the ship is alive", low=0)
    direction: Vec3 = reading("direction to it")
    distance: Array = reading("distance to it", "m", scale=1000, low=0, high=20)
    velocity: Vec3 = reading("its velocity less our own", "m/s", scale=400, low=-20, high=20)
    nose: Vec3 = reading("where it points")
    spin: Vec3 = reading("its angular velocity", "rad/s", scale=3, low=-5, high=5)
    lead: Vec3 = reading("direction in which a round fired now would meet it")
    sweep_pitch: Array = reading("pitch rate that would follow it", "rad/s", low=-3, high=3)
    sweep_yaw: Array = reading("yaw rate that would follow it", "rad/s", low=-3, high=3)
    on_target: Array = reading("1 with the nose on the lead point, a half at one radius off", low=0)
    radius: Array = reading("its hit radius", "m", scale=20, low=0, high=10)
    hull: Array = reading("share of its hull left", low=0)
    shield: Array = reading("share of its shield left", low=0)


@pytree
class Blip:
    """A ship that is near, whether or not it is in the sights."""

    present: Array = reading("1 if there is such a ship; otherwise all of its fields are 0", low=0)
    direction: Vec3 = reading("direction to it")
    distance: Array = reading("distance to it", "m", scale=1000, low=0, high=20)
    velocity: Vec3 = reading("its velocity less our own", "m/s", scale=400, low=-20, high=20)
    facing: Array = reading("cosine of the angle between its nose and its line to us")
    hull: Array = reading("share of its hull left", low=0)


@pytree
class Odds:
    friends: Array = reading("share of this side's ships that are alive", low=0)
    ours: Array = reading("this side's share of all the ships that are alive", low=0)
    sharing: Array = reading("friends that have the same target", scale=2, low=0, high=4)
    hunters: Array = reading("foes whose target this ship is", scale=2, low=0, high=4)


def only_where(present: Array, system: T) -> T:
    shown: T = jax.tree.map(lambda value: value * present, system)
    return shown


def blip(own: Trace, axes: Axes, other: Trace, present: Array) -> Blip:
    offset, drift = fenced(lambda: (other.position - own.position, other.velocity - own.velocity))()
    distance = fenced(Vec3.length)(offset)
    direction = offset * (1 / distance)
    seen = Blip(present, axes.to_own(direction), distance, axes.to_own(drift), -other.nose.dot(direction), other.hull)
    return only_where(present, seen)


@fenced
def seen_from(body: Body, axes: Axes, other: Trace) -> Trace:
    """A trace in the world frame, as it is relative to `body` and in its frame."""
    return replace(
        other,
        position=axes.to_own(other.position - body.position),
        velocity=axes.to_own(other.velocity - body.velocity),
        nose=axes.to_own(other.nose),
        spin=axes.to_own(other.spin),
    )


def contact(seen: Trace, round_speed: Array) -> Contact:
    """What the sights make of a trace in the pilot's own frame."""
    distance, aim = _ranged(seen, round_speed)
    sweep = seen.position.cross(seen.velocity) * distance**-2
    miss_squared = aim.y**2 + aim.z**2 + jnp.minimum(aim.x, 0.0) ** 2
    return Contact(
        present=seen.hull > 0,
        direction=seen.position * (1.0 / distance),
        distance=distance,
        velocity=seen.velocity,
        nose=seen.nose,
        spin=seen.spin,
        lead=aim.unit(),
        sweep_pitch=sweep.y,
        sweep_yaw=sweep.z,
        on_target=seen.radius**2 / (seen.radius**2 + miss_squared),
        radius=seen.radius,
        hull=seen.hull,
        shield=seen.shield,
    )


@fenced
def _ranged(seen: Trace, round_speed: Array) -> tuple[Array, Vec3]:
    return seen.position.length(), lead(seen.position, seen.velocity, round_speed)
