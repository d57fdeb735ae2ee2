"""Who falls: to vacuum behind a breach, and to fire wherever the two sides share a compartment."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.boarding.compartments import VITAL
from spacegod_env.broadside.boarding.interior import Interior, rounded
from spacegod_env.broadside.boarding.orders import armed
from spacegod_env.broadside.boarding.tactics import Tactics
from spacegod_env.core.dice import Dice
from spacegod_env.core.stages import fenced


@fenced
def vent(interior: Interior, dice: Dice, tactics: Tactics, seconds: float) -> Interior:
    """Marines and boarders are suited, so only the crew die. `dice` is (compartments, slots, envs)."""
    exposed = jnp.minimum(interior.venting, seconds)
    dead = rounded(interior.crew * -jnp.expm1(-tactics.vacuum_toll * exposed), dice.uniform("vacuum"))
    crew = jnp.where(exposed > 0, jnp.maximum(interior.crew - dead, 0), interior.crew)
    return replace(interior, crew=crew, venting=interior.venting - exposed)


def firepower(interior: Interior, tactics: Tactics) -> tuple[Array, Array, Array]:
    """The boarders', the marines' and the crew's in each compartment: numbers x training x the ground."""
    walls = jnp.where(VITAL & ~interior.seized, tactics.fortification, 1.0)
    edge = tactics.defender_edge * walls / (1 + (tactics.cover_edge - 1) * interior.cover)
    training = interior.marine_training * jnp.where(armed(interior, tactics), 1.0, tactics.unready_share)
    return (
        interior.boarders * interior.boarder_training,
        interior.marines * training * edge,
        interior.crew * tactics.crew_training * edge,
    )


@fenced
def trade_fire(interior: Interior, dice: Dice, tactics: Tactics, seconds: float) -> Interior:
    """Both sides fire at once, and each loses from none to twice what the other's firepower should cost it."""
    attack, from_marines, from_crew = firepower(interior, tactics)
    defence = from_marines + from_crew

    def losses(side: str, fire: Array, present: Array) -> Array:
        mean = fire * (tactics.lethality * seconds) * dice.uniform(f"luck of the {side}", 0.0, 2.0)
        return jnp.where(fire > 0, jnp.minimum(rounded(mean, dice.uniform(side)), present), 0)

    fallen = losses("defenders", attack, interior.defenders)
    # Fire is drawn by those who give it, so marines cannot shelter behind the crew.
    marines = rounded(fallen * from_marines / jnp.maximum(defence, 1e-9), dice.uniform("marines"))
    marines = jnp.clip(marines, fallen - interior.crew, jnp.minimum(interior.marines, fallen))
    return replace(
        interior,
        boarders=interior.boarders - losses("boarders", defence, interior.boarders),
        marines=interior.marines - marines,
        crew=interior.crew - (fallen - marines),
    )
