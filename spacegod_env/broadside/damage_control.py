"""Damage control: teams patch what is damaged, and bring back a gun or an emitter that was shot away."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.hardpoints import by_group, points
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced

FOCUSES = BALANCED, WEAPONS, SHIELDS, ENGINES = range(4)
TRADES = {"gun": WEAPONS, "launcher": WEAPONS, "defence": WEAPONS, "emitter": SHIELDS, "engine": ENGINES}
REVIVED = (WEAPONS, SHIELDS)
HANDS_A_TEAM, MOST_TEAMS = 250, 8
FIELD_LIMIT = 0.85
FIRST = 1000.0  # weight of a job in the focus, beside another


@pytree
class Workshop:
    repair_rate: Array = tunable("what one team mends", "points/s", 0, 1e4)


def teams(crew: Array) -> Array:
    """Even the smallest crew spares one."""
    return jnp.clip(jnp.floor(crew / HANDS_A_TEAM), jnp.where(crew > 0, 1.0, 0.0), MOST_TEAMS)


def mend(hardpoints: Array, crew: Array, focus: Array, workshop: Workshop, fleets: Fleets) -> Array:
    trade = by_group(fleets, dict(TRADES), -1)
    revives = (trade == REVIVED[0]) | (trade == REVIVED[1])
    jobs = (hardpoints < FIELD_LIMIT) & (revives | (hardpoints > 0))
    weight = jnp.where(jobs, jnp.where(trade == focus, FIRST, 1.0), 0.0)
    effort = fenced(lambda: teams(crew) * workshop.repair_rate * SECONDS / jnp.maximum(sum(weight), 1.0))()
    return jnp.where(jobs, jnp.minimum(hardpoints + weight * effort * (1 / points(fleets)), FIELD_LIMIT), hardpoints)
