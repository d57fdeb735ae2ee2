"""A lock builds while the target is held in the sight. Once complete, it keeps within a wider cone."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.vectors import Vec3, within_cone


@pytree
class Seeker:
    lock_seconds: Array = tunable("time that a lock takes to build, and to fade", "s", 0.1, 60)
    lock_cone: Array = tunable("half-angle within which it builds", "rad", 0.001, 1)
    lock_hold: Array = tunable("half-angle within which a complete lock keeps", "rad", 0.001, 1)
    lock_range: Array = tunable("greatest distance of a lock", "m", 10, 20_000)


@pytree
class LockStatus:
    progress: Array = reading("of the lock on the target; complete at 1", low=0)
    decoy: Array = reading("how long the target's flare still burns", "s", scale=4, low=0, high=4)
    on_us: Array = reading("progress of the best lock on this ship", low=0)


def build(progress: Array, nose: Vec3, offset: Vec3, seeker: Seeker, seconds: float) -> Array:
    """The progress `seconds` later, on a target at `offset`."""
    cone = jnp.where(progress >= 1, jnp.maximum(seeker.lock_hold, seeker.lock_cone), seeker.lock_cone)
    held = within_cone(offset, nose, cone) & (offset.dot(offset) < seeker.lock_range**2)
    progress += jnp.where(held, seconds, -seconds) / seeker.lock_seconds
    return jnp.where(progress > 1 - INSTANT, 1.0, jnp.maximum(progress, 0.0))
