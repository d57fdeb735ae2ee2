"""A world at the origin, whose pull fades out by four of its radii."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3

FADE_FROM, FADE_TO = 3.0, 4.0  # radii


@pytree
class Well:
    world_radius: Array = tunable("radius of the world", "m", 100, 100_000)
    surface_gravity: Array = tunable("pull at its surface", "m/s²", 0.001, 100)

    @property
    def mu(self) -> Array:
        """m³/s²."""
        return self.surface_gravity * self.world_radius**2

    def pull(self, position: Vec3) -> Vec3:
        radii = jnp.maximum(position.length() / self.world_radius, 1.0)
        fade = jnp.clip((FADE_TO - radii) / (FADE_TO - FADE_FROM), 0.0, 1.0)
        return position * (-self.surface_gravity * fade / (radii**3 * self.world_radius))
