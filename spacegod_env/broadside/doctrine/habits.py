"""The captain's skill dial: each habit is had with the chance of the skill. None changes a ship's figures."""

from dataclasses import fields

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree


@pytree
class Habits:
    bearing: (
        Array  # lays the hull so that most guns bear; otherwise it closes bow on, and then shows its starboard side
    )
    angling: Array  # slants the hull to the fire
    rolling: Array  # turns its weak patches away
    volleys: Array
    bracing: Array
    focus: Array  # on the weakest patch
    repairs: Array  # chooses a focus for its teams
    tuning: Array  # of its phasers
    marks: Array  # takes the assigned one; otherwise the nearest
    formations: Array  # as the flagship, orders one; every captain keeps one that is ordered
    tactics: Array  # those of its class: the rear line, the alpha strike


HABITS = tuple(member.name for member in fields(Habits))
# Each style lacks one habit, whatever the skill: they are there to measure what that habit is worth.
STYLES = {"plain": ()} | {f"no-{habit}": (habit,) for habit in HABITS}
HUMAN = ("angling", "rolling", "bracing", "tuning")  # what a person at the helm has no hands free for


def allowed(lacking: tuple[str, ...]) -> np.ndarray:
    return np.array([habit not in lacking for habit in HABITS])


def aptitudes(dice: Dice) -> Array:
    """The skill from which one captain has each habit."""
    return jnp.stack([dice.uniform(habit) for habit in HABITS])


def habits_at(skill: Array, aptitudes: Array, allowed: Array | np.ndarray) -> Habits:
    return Habits(*((aptitudes < skill) & allowed))
