"""Shield patches: each of six emitters keeps up the field over its own part of the hull, on its own clock."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.designs import POLES
from spacegod_env.broadside.fleets import SECONDS
from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import from_slot, to_slot
from spacegod_env.core.vectors import Vec3

PATCHES = len(POLES)


@pytree
class Emitters:
    shield: Array = tunable("all six stock fields together", "points", 0, 1e7)
    regrowth: Array = tunable("what they regain together", "points/s", 0, 1e6)
    regrowth_delay: Array = tunable("pause in a patch's regrowth after a hit", "s", 0, 600)


@pytree
class Fields:
    charge: Array  # (patches, slots, envs) points
    shaken: Array  # (patches, slots, envs) s until it regrows again


@pytree
class Patches:
    bow: Array = reading("the bow's field, as a share of a stock one", low=0, high=1.5)
    stern: Array = reading("the stern's", low=0, high=1.5)
    starboard: Array = reading("the starboard side's", low=0, high=1.5)
    port: Array = reading("the port side's", low=0, high=1.5)
    keel: Array = reading("the keel's", low=0, high=1.5)
    dorsal: Array = reading("the back's", low=0, high=1.5)


def raised(output: Array, emitters: Emitters) -> Fields:
    """`output` is each emitter's, (patches, slots, envs): 0 for one that is shot away."""
    charge = output * emitters.shield / PATCHES
    return Fields(charge, jnp.zeros_like(charge))


def rows() -> np.ndarray:
    return np.arange(PATCHES, dtype=np.int32)[:, None, None]


def patch_at(point: Vec3) -> Array:
    """The patch whose emitter is nearest to a point of the hull, drawn as a sphere."""
    x, y, z = jnp.abs(point.x), jnp.abs(point.y), jnp.abs(point.z)
    aside = jnp.where(y >= z, 2 + (point.y < 0), 4 + (point.z < 0))
    return jnp.where((x > y) & (x > z), point.x < 0, aside).astype(jnp.int32)


def of_patch(values: Array, patch: Array, slot: Array) -> Array:
    """From (patches, slots, envs), those of some patches of some ships."""
    return from_slot(values.reshape(-1, values.shape[-1]), patch * values.shape[1] + jnp.maximum(slot, 0))


def onto_patches(amounts: Array, patch: Array, slot: Array, slots: int) -> Array:
    """The reverse: the sums that go to each."""
    return to_slot(amounts, patch * slots + jnp.maximum(slot, 0), PATCHES * slots).reshape(PATCHES, slots, -1)


def soak(fields: Fields, struck: Array, output: Array, emitters: Emitters, pace: Array, tended: Array) -> Fields:
    """A second later, with `struck` points on each patch. A `tended` field regrows even under fire."""
    shaken = jnp.where(struck > 0, emitters.regrowth_delay + SECONDS, fields.shaken)
    calm = jnp.where(tended, SECONDS, jnp.clip(SECONDS - shaken, 0.0, SECONDS))
    regrown = jnp.maximum(fields.charge - struck, 0.0) + output * (emitters.regrowth * pace / PATCHES) * calm
    return Fields(jnp.minimum(regrown, output * (emitters.shield / PATCHES)), jnp.maximum(shaken - SECONDS, 0.0))


def shares(fields: Fields, emitters: Emitters) -> Array:
    return fields.charge * (PATCHES / jnp.maximum(emitters.shield, 1e-6))
