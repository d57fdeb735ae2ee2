"""The reaction-control system: fine translation at any mass, from a magazine of velocity."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, lever, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3

G = 9.80665  # m/s²
NUDGES = (-1.0, -0.25, -0.05, 0.0, 0.05, 0.25, 1.0)
DEAD_ZONE = 1e-3  # of the stick, inside which the jets count as released


@pytree
class Rcs:
    rcs_push: Array = tunable("acceleration of the jets", "m/s²", 0, 2000)
    rcs_store: Array = tunable("size of their magazine; 0 withholds them", "m/s", 0, 1e5)
    rcs_refill: Array = tunable("refill of the magazine", "m/s²", 0, 1e5)
    rcs_rest: Array = tunable("how long they must be released before it refills", "s", 0, 600)


RCS = {"rcs_push": 5 * G, "rcs_store": 300.0, "rcs_refill": 100.0, "rcs_rest": 2.0}


@pytree
class Jets:
    engage: Array = button("hold to use the jets; assist stands aside meanwhile")
    forward: Array = lever("jets ahead", NUDGES)
    right: Array = lever("jets to the right", NUDGES)
    down: Array = lever("jets downward", NUDGES)

    @property
    def stick(self) -> Vec3:
        return Vec3(self.forward, self.right, self.down)

    @property
    def firing(self) -> Array:
        return (self.engage > 0) & (self.stick.dot(self.stick) > DEAD_ZONE**2)


@pytree
class Magazine:
    store: Array  # (slots, envs) m/s
    rested: Array  # (slots, envs) s since the jets were released


@pytree
class RcsStatus:
    store: Array = reading("what is left in the magazine", "m/s", scale=300, low=0, high=10)
    push: Array = reading("acceleration of the jets", "m/s²", scale=50, low=0, high=40)


def fire_jets(magazine: Magazine, jets: Jets, rcs: Rcs, seconds: float) -> tuple[Magazine, Vec3]:
    """The magazine `seconds` later, and the push in the hull's own frame. It is through the centre of mass."""
    asked = jnp.minimum(jets.stick.length(), 1.0) * rcs.rcs_push * seconds
    drawn = jnp.where(jets.firing, jnp.minimum(asked, magazine.store), 0.0)
    rested = jnp.where(jets.firing, 0.0, magazine.rested + seconds)
    refill = rcs.rcs_refill * jnp.clip(rested - rcs.rcs_rest, 0.0, seconds)
    store = jnp.minimum(magazine.store - drawn + refill, rcs.rcs_store)
    return Magazine(store, rested), jets.stick.unit() * (drawn / seconds)
