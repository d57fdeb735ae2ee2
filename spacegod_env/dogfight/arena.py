"""The arena: an empty sphere about the origin. Outside it the hull burns and the guns are locked."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.dogfight.damage import Armour


@pytree
class Arena:
    arena_radius: Array = tunable("radius of the arena", "m", 1000, 50_000)
    arena_grace: Array = tunable("how long a whole hull lasts outside it", "s", 0.1, 1e6)


@pytree
class Bounds:
    centre: Vec3 = reading("the arena's centre, in arena radii", low=-2, high=2)
    margin: Array = reading("distance to the edge, negative outside", "m", scale=1000, low=-2, high=2)


def outside(position: Vec3, arena: Arena) -> Array:
    return position.dot(position) > arena.arena_radius**2


def burn(position: Vec3, arena: Arena, armour: Armour, seconds: float) -> Array:
    """Hull points lost to the edge."""
    return jnp.where(outside(position, arena), armour.hull * seconds / arena.arena_grace, 0.0)


def bounds(position: Vec3, axes: Axes, arena: Arena) -> Bounds:
    return Bounds(axes.to_own(position) * (-1.0 / arena.arena_radius), arena.arena_radius - position.length())
