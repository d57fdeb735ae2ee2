"""Collisions between ships, friend or foe. Wrecks touch nothing."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.sides import NOBODY, Others
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.hits import Path, first_in_the_way
from spacegod_env.flight.collisions import Shape, capsule, collide
from spacegod_env.flight.state import Body

Contact = tuple[Vec3, Vec3, Array, Array, Vec3]  # position, velocity, points lost, whether it touched, and where


def ram(
    before: Body, after: Body, paths: Path, others: Others, params: Params, seconds: float
) -> tuple[Body, Array, Array]:
    """The flight from `before` to `after` with its collisions; the points that they cost; who touched."""
    shape = figures(Shape, params)

    def within_reach() -> Array:
        spheres = replace(paths, radius=jnp.maximum(shape.arm, shape.beam / 2))
        met = first_in_the_way(paths.position, paths.velocity, seconds, spheres, others, margin=spheres.radius)
        return jnp.where(paths.alive, met, NOBODY)

    body, damage, touched, _ = meet(before, after, paths, fenced(within_reach)(), others, params, seconds)
    return body, damage, touched


def meet(
    before: Body, after: Body, paths: Path, partner: Array, others: Others, params: Params, seconds: float
) -> tuple[Body, Array, Array, Vec3]:
    """The same, given the one ship that each might touch, or NOBODY. Also returns the side on which it did."""

    def touch(unharmed: Contact) -> Contact:
        hulls = fenced(capsule)(replace(before, velocity=paths.velocity), figures(Shape, params), params["mass"])
        touched, impact, _ = collide(hulls, others.pick(hulls, partner), seconds)
        touched &= partner != NOBODY
        struck = impact.position, impact.velocity, impact.damage * params["hull"], touched, impact.side
        return select(touched, struck, unharmed)

    # Spheres round the hulls seldom meet, and only then is the costly test of the capsules run.
    clear = after.position, after.velocity, jnp.zeros_like(after.boost), jnp.zeros_like(paths.alive), after.velocity
    position, velocity, damage, touched, side = only_if((partner != NOBODY).any(), touch, clear)
    return replace(after, position=position, velocity=velocity), damage, touched, side
