"""The scripted admiral. As with a captain, it has each habit with the chance of its skill."""

from dataclasses import replace
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import formations
from spacegod_env.broadside.designs import DIVISIONS
from spacegod_env.broadside.flag import SEAT, Division
from spacegod_env.broadside.state import STANCES
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree

HABITS = ("formation", "concentration", "stances")
AT_WILL, CLOSE, STAND_OFF = (STANCES.index(name) for name in ("at_will", "close", "stand_off"))
CONTACT = 1.2  # of a division's range, inside which the fleet is let off its formation
OUT_OF_THE_WAY = 1.5  # times as far as the nearest division, past which another is not worth going for


def _divisions(side: str, observation: Array) -> Division:
    each = (SEAT.observation.read(f"{side}_{name}", Division, observation) for name in DIVISIONS)
    stacked: Division = jax.tree.map(lambda *figures: jnp.stack(figures), *each)
    return stacked


def most_telling(theirs: Division) -> Array:
    """The division within reach that carries the most firepower on the least hull."""
    nearest = jnp.where(theirs.ships > 0, theirs.distance, jnp.inf).min()
    within_reach = (theirs.ships > 0) & (theirs.distance <= OUT_OF_THE_WAY * nearest)
    return jnp.where(within_reach, theirs.firepower / (theirs.toughness + 1.0), -1.0).argmax()


def stances(ours: Division, theirs: Division) -> Array:
    """The train keeps out of it. The line closes on a foe that outranges it."""
    their_range = (theirs.fighting_range * theirs.firepower).sum() / (theirs.firepower.sum() + 1.0)
    outranged = (np.array(DIVISIONS) == "line") & (their_range > CONTACT * ours.fighting_range)
    return jnp.where(np.array(DIVISIONS) == "train", STAND_OFF, jnp.where(outranged, CLOSE, AT_WILL))


@pytree
class ScriptedAdmiral:
    """A rookie sends everything in at close quarters, each ship for itself."""

    skill: Array | np.floating

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> Array:
        return jnp.stack([Dice.from_key(key).uniform(habit) for habit in HABITS])

    def act(self, memory: Array, observation: Array, mask: Array) -> tuple[Array, Array]:
        forms, concentrates, disposes = memory < self.skill
        ours, theirs = _divisions("our", observation), _divisions("their", observation)
        in_contact = ((ours.ships > 0) & (ours.distance < CONTACT * ours.fighting_range))[:2].any()
        formation = jnp.where(forms & ~in_contact, formations.SCREEN, formations.AT_WILL)
        quarry = jnp.where(concentrates, 1 + most_telling(theirs), 0)
        orders = (each for stance in jnp.where(disposes, stances(ours, theirs), CLOSE) for each in (stance, quarry))
        return SEAT.from_discrete(1 + jnp.stack([formation, *orders])), memory
