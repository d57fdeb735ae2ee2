"""Shields that soak hits and recharge, over a hull that does not mend."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced


@pytree
class Armour:
    radius: Array = tunable("a round that comes this close to the centre hits", "m", 0.1, 200)
    hull: Array = tunable("hull", "points", 1, 1e6)
    shield: Array = tunable("shield", "points", 0, 1e6)
    shield_recharge: Array = tunable("shield regained", "points/s", 0, 1e6)
    shield_delay: Array = tunable("pause in recharging after a hit", "s", 0, 600)


@pytree
class Health:
    hull: Array  # (slots, envs) points
    shield: Array  # (slots, envs) points
    shaken: Array  # (slots, envs) s until the shield recharges again

    @property
    def alive(self) -> Array:
        return self.hull > 0


@pytree
class Condition:
    hull: Array = reading("share of hull left", low=0)
    shield: Array = reading("share of shield left; 1 for a ship that has none to lose", low=0)


def unharmed(armour: Armour, present: Array | None) -> Health:
    """A slot that is not `present` has no hull."""
    share = 1.0 if present is None else present
    return Health(armour.hull * share, armour.shield * share, jnp.zeros_like(armour.hull))


@fenced
def suffer(health: Health, armour: Armour, shot: Array, burnt: Array, seconds: float) -> Health:
    """Take `shot` points through the shield and `burnt` points straight on the hull."""
    soaked = jnp.minimum(shot, health.shield)
    hull = jnp.maximum(health.hull - (shot - soaked) - burnt, 0.0)
    calm = jnp.where(shot > 0, 0.0, jnp.maximum(seconds - health.shaken, 0.0))
    shield = jnp.minimum(health.shield - soaked + armour.shield_recharge * calm, armour.shield)
    shaken = jnp.where(shot > 0, armour.shield_delay, jnp.maximum(health.shaken - seconds, 0.0))
    return Health(hull, jnp.where(hull > 0, shield, 0.0), shaken)


def condition(health: Health, armour: Armour) -> Condition:
    missing = (armour.shield - health.shield) / jnp.maximum(armour.shield, 1e-6)
    return Condition(health.hull / armour.hull, 1.0 - missing)


def strength(health: Health, armour: Armour) -> Array:
    """The share of hull and shield together that is left."""
    return (health.hull + health.shield) / (armour.hull + armour.shield)
