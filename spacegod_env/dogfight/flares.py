"""Flares and chaff: a cloud that draws off what is homing on the craft, for as long as it burns."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import INSTANT, LONG_AGO


@pytree
class Dispenser:
    flare_count: Array = tunable("flares carried", "", 0, 100)
    flare_burn: Array = tunable("how long a flare burns", "s", 0.1, 600)
    flare_reload: Array = tunable("time between flares", "s", 0.1, 600)


@pytree
class Flares:
    left: Array  # (slots, envs)
    age: Array  # (slots, envs) s since the last was thrown
    dice: Dice  # (slots, envs) they move on with each flare


@pytree
class FlareButton:
    throw: Array = button("throw a flare")


@pytree
class FlareStatus:
    left: Array = reading("flares left", scale=5, low=0, high=4)
    burning: Array = reading("how long the last one still burns", "s", scale=4, low=0, high=4)
    reloading: Array = reading("time until the next can be thrown", "s", scale=10, low=0, high=4)


def stocked(dispenser: Dispenser, dice: Dice) -> Flares:
    return Flares(jnp.round(dispenser.flare_count), jnp.full_like(dispenser.flare_count, LONG_AGO), dice)


def throw(flares: Flares, pressed: Array, dispenser: Dispenser, seconds: float) -> Flares:
    """The flares after a decision of `seconds`, with any new one thrown as it begins."""
    thrown = pressed & (flares.left > 0) & (flares.age > dispenser.flare_reload - INSTANT)
    dice = select(thrown, flares.dice.next(), flares.dice)
    return Flares(flares.left - thrown, jnp.where(thrown, 0.0, flares.age) + seconds, dice)


def flaw(flares: Flares, dispenser: Dispenser) -> Array:
    """From 0 to 1: a cloud draws off whatever is more easily decoyed than this. It is 1 where none is burning.

    It is drawn once for each cloud, so one good flare undoes a whole salvo.
    """
    return jnp.where(flares.age < dispenser.flare_burn + INSTANT, flares.dice.uniform("flaw"), 1.0)


def flare_status(flares: Flares, dispenser: Dispenser) -> FlareStatus:
    return FlareStatus(flares.left, dispenser.flare_burn - flares.age, dispenser.flare_reload - flares.age)
