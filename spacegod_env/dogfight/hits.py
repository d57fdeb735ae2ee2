"""Whom a shot strikes, and what each ship takes from all of them. Shots pass friends and wrecks."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import Others, to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Scalar, Vec3, closest_approach


@pytree
class Path:
    """A ship's flight through one decision, taken as straight."""

    position: Vec3  # (slots, envs) m at the start, world frame
    velocity: Vec3  # (slots, envs) m/s, the mean
    radius: Array  # (slots, envs) m
    alive: Array  # (slots, envs) at the start


@pytree
class Hits:
    """What one kind of weapon struck in a decision."""

    victim: Array  # (shots, slots, envs) the slot that each of a ship's shots struck, or NOBODY
    damage: Array  # (slots, envs) points of one shot


def passes_within(position: Vec3, velocity: Vec3, seconds: Scalar, path: Path, margin: Scalar = 0.0) -> Array:
    # A shot covers many hull lengths in a decision, so its whole path counts and not just its ends.
    miss = closest_approach(position - path.position, velocity - path.velocity, seconds)
    return path.alive & (miss.dot(miss) <= (path.radius + margin) ** 2)


def first_in_the_way(
    position: Vec3, velocity: Vec3, seconds: Scalar, paths: Path, others: Others, margin: Scalar = 0.0
) -> Array:
    """The slot of the nearest ship that something flying for `seconds` meets, or NOBODY."""

    def how_far(path: Path) -> Array:
        offset = path.position - position
        return jnp.where(passes_within(position, velocity, seconds, path, margin), offset.dot(offset), jnp.inf)

    return others.nearest(how_far, paths)[0]


@fenced
def taken(hits: Sequence[Hits], foes: Others) -> Array:
    """Points that land on each ship. They land together, so slot order never decides a fight."""

    def from_one(foe: Sequence[Hits]) -> Array:
        own = foes.sides.own
        return jnp.asarray(sum(jnp.where(victim == own, each.damage, 0.0) for each in foe for victim in each.victim))

    return foes.total(from_one, hits)


def scattered(hits: Sequence[Hits]) -> Array:
    """`taken`, for a crowd: its time grows with the shots and not with the pairs, but it cannot join a small kernel."""
    sums = (to_slot(jnp.where(each.victim < 0, 0.0, each.damage), each.victim, len(each.damage)) for each in hits)
    return jnp.asarray(sum(sums))


def credit(hits: Sequence[Hits], worth: Array, foes: Others) -> Array:
    """What each ship's hits earned it, if a point landed on a ship is `worth` (slots, envs)."""
    earned = (jnp.where(each.victim < 0, 0.0, each.damage * foes.pick(worth, each.victim)) for each in hits)
    return jnp.asarray(sum(sum(shots) for shots in earned))
