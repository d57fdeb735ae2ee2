"""Swept collisions between capsules. A sphere is a capsule of no length, and a pinned body has no give."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import TINY, Scalar, Vec3
from spacegod_env.flight.state import Body

FREE_BUMP = 5.0  # m/s; anything slower does no harm and does not bounce
BOUNCE = 0.2  # the rest is crumpling
FRICTION = 0.3
WRECKING_ENERGY = 160_000.0  # J for each kg of a hull's own mass that wrecks it
TOUCHING = 0.05  # m
REFINEMENTS = 6


@pytree
class Shape:
    length: Array = tunable("length", "m", 1, 20_000)
    beam: Array = tunable("beam", "m", 1, 20_000)
    arm: Array = tunable("from the centre of mass to the furthest face", "m", 0.5, 20_000)


@pytree
class Solid:
    """A capsule as one step begins, in the world frame. It is taken not to turn during the step."""

    position: Vec3  # m
    velocity: Vec3  # m/s
    reach: Vec3  # m from its centre to the centre of one end cap
    radius: Scalar  # m
    give: Scalar  # 1/kg; 0 for a body that holds its track


@pytree
class Impact:
    """What a step did to one of two solids."""

    position: Vec3  # at the end of the step
    velocity: Vec3
    damage: Array  # share of a whole hull
    side: Vec3  # from the hull toward what struck it, so that that side's shield can take it


def capsule(body: Body, shape: Shape, mass: Scalar) -> Solid:
    reach = body.attitude.axes().forward * jnp.maximum((shape.length - shape.beam) / 2, 0.0)
    return Solid(body.position, body.velocity, reach, shape.beam / 2, 1 / mass)


def pinned_sphere(position: Vec3, velocity: Vec3, radius: Array) -> Solid:
    return Solid(position, velocity, Vec3.full(position.x.shape), radius, 0.0)


def between_axes(offset: Vec3, first: Vec3, second: Vec3) -> Vec3:
    """The shortest line from the segment ±`first` to the segment `offset` ± `second`."""
    a, b, c = first.dot(first) + TINY, first.dot(second), second.dot(second) + TINY
    d, e = first.dot(offset), second.dot(offset)
    # Any starting point serves for parallel axes, since the two clamps below then settle it.
    s = jnp.clip((d * c - b * e) / jnp.maximum(a * c - b * b, 1e-6 * a * c), -1.0, 1.0)
    t = jnp.clip((b * s - e) / c, -1.0, 1.0)
    s = jnp.clip((b * t + d) / a, -1.0, 1.0)
    return offset + second * t - first * s


def clearance(first: Solid, second: Solid, when: Scalar = 0.0) -> tuple[Array, Vec3]:
    """The gap between the surfaces `when` seconds into the step, and the direction from first to second."""
    offset = second.position - first.position + (second.velocity - first.velocity) * when
    line = fenced(between_axes)(offset, first.reach, second.reach)
    return line.length() - first.radius - second.radius, line.unit()


def first_contact(first: Solid, second: Solid, seconds: float) -> Array:
    """When the surfaces meet, or `seconds` if they do not. However fast the pass, nothing slips through."""

    def advance(_: int, when: Array) -> Array:
        # The gap is convex in time, so Newton's method from the start never steps past the first touch.
        gap, normal = clearance(first, second, when)
        closing = (first.velocity - second.velocity).dot(normal)
        return jnp.minimum(when + jnp.maximum(gap, 0.0) / jnp.maximum(closing, 1e-6), seconds)

    when: Array = jax.lax.fori_loop(0, REFINEMENTS, advance, jnp.zeros_like(first.position.x))
    return when


@fenced
def collide(first: Solid, second: Solid, seconds: float) -> tuple[Array, Impact, Impact]:
    """Whether they touch within `seconds`, and what becomes of each. Contact imparts no spin."""
    when = first_contact(first, second, seconds)
    gap, normal = clearance(first, second, when)
    touched, relative = gap < TOUCHING, first.velocity - second.velocity
    closing = jnp.where(touched, jnp.maximum(relative.dot(normal), 0.0), 0.0)
    bounce = jnp.where(closing < FREE_BUMP, 0.0, BOUNCE)
    sliding = relative.across(normal)
    scrape = jnp.minimum(FRICTION * (1 + bounce) * closing, sliding.length())
    change = normal * ((1 + bounce) * closing) + sliding.unit() * scrape
    lost = 0.5 * (closing**2 * (1 - bounce**2) + scrape * (2 * sliding.length() - scrape))

    def impact(solid: Solid, side: float) -> Impact:
        # The lighter hull takes the greater share of the change, and of the harm for its mass.
        share = solid.give / jnp.maximum(first.give + second.give, 1e-30)
        velocity = solid.velocity - change * (side * share)
        overlap = normal * (jnp.minimum(gap, 0.0) * side * share)
        position = solid.position + solid.velocity * when + overlap + velocity * (seconds - when)
        damage = jnp.where(closing < FREE_BUMP, 0.0, share * lost / WRECKING_ENERGY)
        return Impact(position, velocity, damage, normal * side)

    return touched, impact(first, 1.0), impact(second, -1.0)


def bump(
    before: Body, after: Body, shape: Shape, mass: Scalar, other: Solid, seconds: float
) -> tuple[Body, Array, Impact]:
    """Check a hull's flight from `before` to `after` against `other`. Also returns whether they touched."""
    # The mean velocity of the step, so that the sweep ends where the flight did.
    swept = (after.position - before.position) * (1 / seconds)
    touched, impact, _ = collide(capsule(replace(before, velocity=swept), shape, mass), other, seconds)
    return select(touched, replace(after, position=impact.position, velocity=impact.velocity), after), touched, impact
