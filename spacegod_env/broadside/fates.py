"""How a hull leaves a battle: it escapes, strikes its colours, is taken or is destroyed. And who gets away from it."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import lerp

FATES = (
    "absent",
    "in action",
    "escaped",
    "ransomed",
    "surrendered",
    "freed",
    "boarded",
    "stripped",
    "scuttled",
    "shot apart",
    "blown up",
)
ABSENT, IN_ACTION, ESCAPED, RANSOMED, SURRENDERED, FREED, BOARDED, STRIPPED, SCUTTLED, SHOT_APART, BLOWN_UP = range(
    len(FATES)
)
CLEAR, BREAKING_OFF = 30_000.0, 15.0  # m from every foe, and s for which a ship must be withdrawing, to get away
NERVE = (0.25, 0.9)  # the despair that the least and the most resolute crews will bear
HAILING = 8000.0  # m within which a raider demands a merchant's cargo
A_POD = 20  # people
POD_AIR = 10 * 86_400.0  # s
SAVED = {SHOT_APART: (0.5, 0.8), BLOWN_UP: (0.2, 0.5), SCUTTLED: (0.97, 1.0)}  # shares of those aboard
SAVED[STRIPPED] = SAVED[SCUTTLED]  # it is cast adrift, and its crew put off in good order
CASUALTIES = 0.3  # share of its crew that a hull loses in being shot from whole to nothing


@pytree
class Field:
    field_radius: Array = tunable("a ship this far from the centre has left the battle", "m", 10_000, 1e6)


@pytree
class Spirit:
    temperament: Array = tunable("how long its crew fights on: a pirate's is 0.3, a navy's 0.9", "", 0, 2)
    morale: Array = tunable("multiple of that temperament", "", 0, 2)
    terms: Array = tunable("for a foe that strikes to its side: 0 ransoms it, 1 takes it, 2 lets it go", "", 0, 2)


@pytree
class Pods:
    """(slots, envs), from the moment that a hull is lost."""

    count: Array
    people: Array
    adrift: Array  # s; they have air for POD_AIR


def nerve(spirit: Spirit, dice: Dice) -> Array:
    """No two crews are quite alike. Past 1, one never strikes."""
    return lerp(*NERVE, spirit.temperament * spirit.morale) * dice.uniform("nerve", 0.9, 1.1)


def strikes(hull: Array, ours: Array, theirs: Array, nerve: Array) -> Array:
    """A crew despairs as its hull goes and as the odds turn. `ours` and `theirs` are each side's strength."""
    return (1 - hull) * theirs > nerve * (ours + theirs)


def on_terms(terms: Array) -> Array:
    return (RANSOMED + jnp.round(terms)).astype(jnp.int32)


def withdraw(seconds: Array, ordered: Array) -> Array:
    return jnp.where(ordered, seconds + SECONDS, 0.0)


def gets_away(from_centre: Array, nearest_foe: Array, withdrawing: Array, field: Field) -> Array:
    return (from_centre > field.field_radius) | ((withdrawing >= BREAKING_OFF) & (nearest_foe > CLEAR))


def no_pods(shape: tuple[int, ...]) -> Pods:
    return Pods(*[jnp.zeros(shape, jnp.float32)] * 3)


def abandon_ship(pods: Pods, lost: Array, fate: Array, aboard: Array, complement: Array, dice: Dice) -> Pods:
    """`lost` marks the hulls that have just met their `fate`."""
    luck, share = dice.uniform("pods"), jnp.zeros_like(aboard)
    for end, shares in SAVED.items():
        share = jnp.where(fate == end, lerp(*shares, luck), share)
    launched = lost & (share > 0)
    return Pods(
        count=jnp.where(launched, jnp.ceil(complement / A_POD), pods.count),
        people=jnp.where(launched, jnp.floor(aboard * share), jnp.where(pods.adrift < POD_AIR, pods.people, 0.0)),
        adrift=jnp.where(pods.count > 0, pods.adrift + SECONDS, 0.0),
    )
