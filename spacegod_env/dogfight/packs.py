"""Pirate packs. Most pirates stay ordinary; what follows a pilot's rating is who leads them."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import lerp

TOP_RANK = 8
GANGS = 16  # each has its own pirate for every slot of a pack; the nemesis is one more, alone
RABBLE = (0.0, 0.4)  # skill
# Each pair is for the lowest rating and the highest.
ACE_CHANCE_SAFE, ACE_CHANCE_LAWLESS = (1 / 10, 3 / 4), (1 / 3, 9 / 10)
ACE_LEAST, ACE_MOST = (0.5, 0.9), (0.7, 1.0)
NEMESIS = (0.7, 1.0)


@pytree
class Region:
    lawlessness: Array = tunable("0 is a safe system and 1 an anarchy", "", 0, 1)
    patrolled: Array = tunable("lawlessness up to which patrols guard a pilot of rank 0", "", -1, 1)
    nemesis_chance: Array = tunable("chance that the nemesis comes, alone, in place of a pack", "", 0, 1)


@pytree
class Pack:
    size: Array  # (envs,) int32
    gang: Array  # (envs,) int32; GANGS for the nemesis
    skill: Array  # (pirates, envs)


def draw_pack(rating: Array, region: Region, most: int, dice: Dice) -> Pack:
    fame = rating / TOP_RANK
    guarded = (rating < 1) & (region.lawlessness <= region.patrolled)
    nemesis = ~guarded & (dice.uniform("nemesis") < region.nemesis_chance)
    # A large pack takes a lawless system or a famous quarry, and the largest takes both.
    largest = lerp(1.5, most + 1.0, (region.lawlessness + fame) / 2) + 0.5 * (most > 1)
    size = jnp.where(guarded | nemesis, 1, jnp.minimum(dice.uniform("pack", 1.0, largest), most)).astype(jnp.int32)
    chance = lerp(lerp(*ACE_CHANCE_SAFE, fame), lerp(*ACE_CHANCE_LAWLESS, fame), region.lawlessness)
    ace = dice.uniform("ace's skill", lerp(*ACE_LEAST, fame), lerp(*ACE_MOST, fame))
    skill = dice.deal("pirates", most).uniform("skill", *RABBLE)
    leader = jnp.where(nemesis, lerp(*NEMESIS, fame), jnp.where(dice.uniform("ace") < chance, ace, skill[0]))
    gang = jnp.where(nemesis, GANGS, dice.uniform("gang", 0, GANGS).astype(jnp.int32))
    return Pack(size, gang, jnp.concatenate([leader[None], skill[1:]]))
