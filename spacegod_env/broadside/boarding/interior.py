"""Who is where inside each hull, and the ways in and out."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.broadside.boarding.compartments import BARRACKS, INDEX, POSTS, shared_out, struck, total
from spacegod_env.broadside.boarding.tactics import STANDARD, Tactics
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree, select

MOST_PEOPLE = 40_000  # of one kind in a hull; int32 holds the square


@pytree
class Interior:
    """One for each hull slot. People are int32."""

    crew: Array  # (compartments, slots, envs) they keep their posts
    marines: Array  # (compartments, slots, envs) the hull's own
    boarders: Array  # (compartments, slots, envs)
    seized: Array  # (compartments, slots, envs) bool: the boarders were the last to have it to themselves
    venting: Array  # (compartments, slots, envs) s until its bulkheads seal
    cover: Array  # (compartments, slots, envs) how far the boarders there have dug in, from 0 to 1
    marines_march: Array  # (compartments, slots, envs) s for which those there have been making for a hatch
    boarders_march: Array  # (compartments, slots, envs) s
    marine_training: Array  # (slots, envs) what one is worth, in undrilled marines
    boarder_training: Array  # (slots, envs) the mean over those aboard
    alarm: Array  # (slots, envs) s since it sounded; 0 while the marines are stood down
    calm: Array  # (slots, envs) s of it since a boarder was last aboard
    taken: Array  # (slots, envs) bool; the fight has then stopped
    dice: Dice  # (slots, envs) they move on only in a hull where something happens

    @property
    def crew_aboard(self) -> Array:
        return total(self.crew)

    @property
    def marines_aboard(self) -> Array:
        return total(self.marines)

    @property
    def boarders_aboard(self) -> Array:
        return total(self.boarders)

    @property
    def marines_in_barracks(self) -> Array:
        """Those that can be sent out."""
        return self.marines[BARRACKS]

    @property
    def defenders(self) -> Array:
        """(compartments, slots, envs)"""
        return self.crew + self.marines


def people(count: ArrayLike) -> Array:
    """A figure as a whole number of people."""
    return jnp.round(jnp.clip(count, 0, MOST_PEOPLE)).astype(jnp.int32)


def rounded(mean: Array, draw: Array) -> Array:
    """A whole number with this mean, from a uniform draw."""
    whole = jnp.floor(mean)
    return whole.astype(jnp.int32) + (draw < mean - whole)


def manned(crew: ArrayLike, marines: ArrayLike, dice: Dice, training: ArrayLike = 1.0) -> Interior:
    """The crew at their posts and the marines in their barracks. `dice` is (slots, envs), and the rest broadcast."""
    zero = jnp.zeros(dice.count.shape, jnp.float32)
    posted = shared_out(people(zero + crew), jnp.asarray(POSTS), 0.5)
    idle = jnp.zeros(posted.shape, jnp.float32)
    return Interior(
        crew=posted,
        marines=jnp.where(INDEX == BARRACKS, people(zero + marines), 0),
        boarders=jnp.zeros_like(posted),
        seized=idle > 0,
        venting=idle,
        cover=idle,
        marines_march=idle,
        boarders_march=idle,
        marine_training=zero + training,
        boarder_training=zero,
        alarm=zero,
        calm=zero,
        taken=zero > 0,
        dice=dice,
    )


def land(
    interior: Interior,
    where: ArrayLike,
    count: ArrayLike,
    training: ArrayLike,
    place: ArrayLike,
    breaches: ArrayLike,
    tactics: Tactics = STANDARD,
) -> Interior:
    """A party comes aboard at `place`, from -1 at the stern to 1 at the bow, and joins any that is there already."""
    arriving, aboard = jnp.where(where, people(count), 0), interior.boarders_aboard
    entry = (struck(place) == INDEX) & (arriving > 0)
    blend = (interior.boarder_training * aboard + arriving * training) / jnp.maximum(aboard + arriving, 1)
    return replace(
        interior,
        boarders=interior.boarders + jnp.where(entry, arriving, 0),
        boarder_training=jnp.where(arriving > 0, blend, interior.boarder_training),
        venting=jnp.where(entry & breaches, tactics.sealing_time, interior.venting),
    )


def send_marines(interior: Interior, wanted: ArrayLike) -> tuple[Interior, Array]:
    """Marines leave the hull, from its barracks. Also returns how many went, which may be fewer."""
    sent = jnp.minimum(people(wanted), interior.marines_in_barracks)
    return replace(interior, marines=interior.marines - jnp.where(INDEX == BARRACKS, sent, 0)), sent


def kill_crew(interior: Interior, count: ArrayLike) -> Interior:
    """Deaths from outside the fight, spread over the living. A fraction of a death is the chance of one."""
    dice, mean = interior.dice, jnp.clip(count, 0.0, MOST_PEOPLE)
    dead = jnp.minimum(rounded(mean, dice.uniform("struck down")), interior.crew_aboard)
    crew = interior.crew - shared_out(dead, interior.crew, dice.uniform("where they stood"))
    return replace(interior, crew=crew, dice=select(mean > 0, dice.next(), dice))
