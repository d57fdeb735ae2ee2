"""A combat rating from 0 to 8 that cannot be farmed. Its whole part is the pilot's rank."""

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.dogfight.packs import GANGS, TOP_RANK, Pack

BENEATH_NOTICE = 2  # ranks down, at which a kill earns nothing
REPEAT = 0.5  # what each recent kill of the same pirate leaves of the next one's worth
FORGETTING = 0.9  # share of the recent kills that is left one episode later


@pytree
class Ladder:
    rating: Array = tunable("the rating that a career begins at", "ranks", 0, TOP_RANK)
    kill_worth: Array = tunable("rating for a first kill of one's own rank; 0 holds the rating still", "ranks", 0, 1)
    death_cost: Array = tunable("what dying costs, in such kills", "", 0, 100)


@pytree
class Career:
    """What outlasts an episode."""

    earned: Array  # (envs,) ranks since the career began
    recent: Array  # (gangs and the nemesis, pirates, envs) kills of each pirate, fading


@pytree
class Reputation:
    rating: Array = reading("the hunted pilot's combat rating", "ranks", scale=TOP_RANK, low=0)
    lawlessness: Array = reading("0 is a safe system and 1 an anarchy", low=0)


def unknown_pilot(pirates: int, envs: int) -> Career:
    return Career(jnp.zeros(envs, jnp.float32), jnp.zeros((GANGS + 1, pirates, envs), jnp.float32))


def rating_of(career: Career, ladder: Ladder) -> Array:
    return jnp.clip(ladder.rating + career.earned, 0.0, TOP_RANK)


def time_passes(career: Career) -> Career:
    return Career(career.earned, career.recent * FORGETTING)


def settle(career: Career, pack: Pack, killed: Array, armed: Array, died: Array, ladder: Ladder) -> Career:
    """The career after the pilot has `killed` (pirates, envs), and perhaps `died` (envs,)."""
    rating = rating_of(career, ladder)
    ranks_up = jnp.floor(pack.skill * TOP_RANK) - jnp.floor(rating)
    met = jax.lax.broadcasted_iota(jnp.int32, career.recent.shape, 0) == pack.gang
    repeats = sum(jnp.where(met, career.recent, 0.0))
    # Worth falls in a straight line to nothing, and a lucky kill far above one's rank is capped at double.
    worth = jnp.clip(1 + ranks_up / BENEATH_NOTICE, 0.0, 2.0) * REPEAT**repeats
    change = (sum(jnp.where(killed & armed, worth, 0.0)) - died * ladder.death_cost) * ladder.kill_worth
    return Career(career.earned + jnp.clip(change, -rating, TOP_RANK - rating), career.recent + (met & killed))
