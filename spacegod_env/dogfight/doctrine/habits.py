"""The skill dial. Skill changes how a ship is flown, never its figures."""

from math import radians

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Scalar, lerp


@pytree
class Habits:
    spread: Scalar  # rad of wander in the aim, on each axis
    lead: Scalar  # 0 flies at where the target is, 1 at where it will be
    composure: Scalar  # 0 peels off clumsily, 1 cleanly out of the line of fire
    runs: Array | bool  # makes attack runs; otherwise it hangs on, and breaks only to avoid a collision
    patience: Scalar  # s of being chased before it gives up opening the range, and turns to fight
    jinks: Array | bool  # dodges when a nose comes onto it
    jink_rest: Scalar  # s between jinks
    sidestep: Scalar  # share of full strafe that it dares to use
    flanks: Array | bool  # will not fly down the target's guns
    retreats: Array | bool  # pulls out to recharge a spent shield


def habits_at(skill: Array) -> Habits:
    return Habits(
        spread=lerp(radians(0.7), radians(0.3), skill),
        lead=skill * (2 - skill),
        composure=skill,
        runs=True,
        patience=lerp(5.0, 2.0, skill),
        jinks=skill >= 0.3,
        jink_rest=jnp.maximum(lerp(4.0, 0.0, skill), 0.3),
        sidestep=skill**1.5,
        flanks=skill >= 0.5,
        retreats=skill >= 0.6,
    )


# A person keeps after the lead marker with an unsteady hand, and has none of the ace's tricks.
HUMAN = Habits(
    spread=radians(0.6),
    lead=1.0,
    composure=0.5,
    runs=False,
    patience=5.0,
    jinks=False,
    jink_rest=0.0,
    sidestep=0.0,
    flanks=False,
    retreats=False,
)
HUMAN_REACTION = 0.25  # s
