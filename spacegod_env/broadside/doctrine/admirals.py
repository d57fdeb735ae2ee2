"""The scripted admiral. As with a captain, it has each habit with the chance of its skill."""

from dataclasses import replace
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import formations
from spacegod_env.broadside.designs import DIVISIONS
from spacegod_env.broadside.doctrine.captains import CONTACT
from spacegod_env.broadside.flag import SEAT, Division
from spacegod_env.broadside.state import STANCES
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree

HABITS = ("formation", "concentration", "stances")
AT_WILL, CLOSE, STAND_OFF = (STANCES.index(name) for name in ("at_will", "close", "stand_off"))
LINE, ESCORT = (DIVISIONS.index(name) for name in ("line", "escort"))


def _divisions(side: str, observation: Array) -> Division:
    each = (SEAT.observation.read(f"{side}_{name}", Division, observation) for name in DIVISIONS)
    stacked: Division = jax.tree.map(lambda *figures: jnp.stack(figures), *each)
    return stacked


def stances(ours: Division) -> Array:
    """The line goes in to draw the fire, while there is one, and the lighter hulls keep off."""
    escort = jnp.where(ours.ships[LINE] > 0, STAND_OFF, AT_WILL)
    return jnp.stack([jnp.int32(CLOSE), escort, jnp.int32(AT_WILL), jnp.int32(STAND_OFF)])


@pytree
class ScriptedAdmiral:
    """A rookie leaves each ship to fight as it will."""

    skill: Array | np.floating

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> Array:
        return jnp.stack([Dice.from_key(key).uniform(habit) for habit in HABITS])

    def act(self, memory: Array, observation: Array, mask: Array) -> tuple[Array, Array]:
        forms, concentrates, disposes = memory < self.skill
        ours, theirs = _divisions("our", observation), _divisions("their", observation)
        in_contact = ((ours.ships > 0) & (ours.distance < CONTACT))[: ESCORT + 1].any()
        formation = jnp.where(forms & ~in_contact, formations.ABREAST, formations.AT_WILL)
        # The escorts carry the most guns for their hull.
        quarry = jnp.where(concentrates & (theirs.ships[ESCORT] > 0), 1 + ESCORT, 0)
        orders = (each for stance in jnp.where(disposes, stances(ours), AT_WILL) for each in (stance, quarry))
        return SEAT.from_discrete(1 + jnp.stack([formation, *orders])), memory
