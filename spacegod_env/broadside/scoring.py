"""Who has won a battle, and what each captain is paid along the way."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fates import ABSENT, ESCAPED
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.state import Battle, hull_share
from spacegod_env.core.params import Params
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.task import Standing

SHIELD_WORTH = 0.15  # of a whole ship's
NEAR = 30_000.0  # m at which being close to the mark is worth half as much


def standing(battle: Battle, fleets: Fleets) -> Standing:
    """The last side on the field wins. A convoy's side wins once most of it is away, and loses once most cannot be."""
    sides = fleets.sides

    def count(ships: Array) -> tuple[Array, Array]:
        return sides.sums(ships.astype(jnp.int32))

    ours, theirs = (jnp.minimum(number, 1) for number in count(battle.in_action))
    outcome, over = ours - theirs, ours[0] * theirs[0] == 0
    if fleets.convoy:
        merchant = fleets.each(lambda design: design.laden) & (battle.fate != ABSENT)
        away = merchant & (battle.fate == ESCAPED)
        sailed, safe, afloat = count(merchant), count(away), count(away | (merchant & battle.in_action))
        own, other = (
            (2 * safe[side] > sailed[side]) * 1 - ((2 * afloat[side] <= sailed[side]) & (sailed[side] > 0))
            for side in (0, 1)
        )
        decided = (own != 0) | (other != 0)
        outcome, over = jnp.where(decided, jnp.sign(own - other), outcome), over | decided[0]
    return Standing(battle.in_action, over, outcome.astype(jnp.float32))


def delivered(battle: Battle, fleets: Fleets) -> Array:
    return (battle.fate == ESCAPED) & fleets.each(lambda design: design.merchant)


def result(battle: Battle, fleets: Fleets) -> Array:
    """A seat that leaves can be paid nothing later, so it is paid as for a loss, unless its job was to leave."""
    now = standing(battle, fleets)
    return jnp.where(now.over | now.alive, now.outcome, jnp.where(delivered(battle, fleets), 1.0, -1.0))


@fenced
def potentials(battle: Battle, fleets: Fleets, params: Params) -> dict[str, Array]:
    counted = battle.in_action | delivered(battle, fleets)
    shield = sum(battle.fields.charge) / jnp.maximum(params["shield"], 1e-6)
    own = jnp.where(counted, (1 - SHIELD_WORTH) * hull_share(battle, params) + SHIELD_WORTH * shield, 0.0)
    ours, theirs = fleets.sides.sums(own * fleets.each(lambda design: design.price) / battle.fielded)
    offset = from_slot(battle.body.position, battle.mark) - battle.body.position
    near = jnp.where(battle.mark == NOBODY, 1.0, 1 / (1 + offset.dot(offset) / NEAR**2))
    # Leaving always ends at 0 and winning at 1, so the manner of either pays nothing.
    position = jnp.where(battle.in_action, jnp.where(standing(battle, fleets).over, 1.0, near), 0.0)
    terms = {"damage_dealt": -theirs, "damage_taken": own, "position": position}
    # A seat that leaves is charged for all that its side has left, so leaving early dodges no losses.
    return terms if fleets.single else terms | {"own_hits": battle.scored, "side_damage": jnp.where(counted, ours, 0.0)}
