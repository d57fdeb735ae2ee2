"""Which craft go for a capital, and for which. A bomber never picks a craft; the rest do while one is near."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.air.state import Air, Hulls
from spacegod_env.broadside.air.weak_points import DOWN, EMITTER, REACTOR
from spacegod_env.broadside.shields import patch_at
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, Sides, from_slot, nearest_across
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.runs import ON_THE_QUARRY

HUNTS = {"interceptor": 25_000.0, "fighter": 8000.0, "heavy_fighter": 8000.0}  # m within which craft come first
# A capital counts as so many times nearer than it is.
PAINTED, UNSHIELDED, LOYALTY = 100.0, 10.0, 3.0


@pytree
class Capital:
    slot: Array
    hull: Hulls
    fields: tuple[Array, ...]  # each patch's share
    painted: Array


def brief(air: Air, hulls: Hulls, fields: Array, ships: Sides, groups: AirGroups) -> Air:
    """Once a second. A craft keeps its capital while its own torpedo is running, since that homes on it."""
    fight, bombers = air.fight, groups.are("bomber")

    def how_far(craft: Vec3, hull: Hulls) -> Array:
        return jnp.where(hull.in_action, jnp.maximum((craft - hull.position).length() - hull.half_length, 0.0), jnp.inf)

    def seeming(craft: tuple[Vec3, Array, Array], capital: Capital) -> Array:
        (position, quarry, bomber), hull = craft, capital.hull
        own = hull.axes.to_own(position - hull.position)
        patch = patch_at(replace(own, x=own.x * hull.half_beam / hull.half_length))
        bare = jnp.select([patch == each for each in range(len(capital.fields))], capital.fields) <= DOWN
        urge = jnp.where(bomber & capital.painted, PAINTED, 1.0) * jnp.where(bomber & bare, UNSHIELDED, 1.0)
        urge *= jnp.where(capital.slot == quarry, LOYALTY, 1.0) * hull.half_length
        return jnp.where(hull.in_action, (own.length() + 1.0) / urge, jnp.inf)

    capitals = Capital(jnp.asarray(ships.own), hulls, tuple(fields), air.painted)
    chosen = nearest_across(
        seeming, (fight.body.position, air.quarry, jnp.asarray(bombers)), groups.sides, capitals, ships
    )
    running = jnp.asarray(sum((rack.missiles.mark == ON_THE_QUARRY).any(axis=0) for rack in fight.racks.values())) > 0
    quarry = jnp.where(fight.health.alive & ~air.returning & ~_dogfighting(air, groups), chosen, NOBODY)
    quarry = jnp.where(running & (air.quarry != NOBODY) & from_slot(hulls.in_action, air.quarry), air.quarry, quarry)
    telling = np.where(bombers, REACTOR, EMITTER).astype(np.int32)
    return replace(
        air,
        quarry=quarry,
        weak_point=jnp.where(quarry == air.quarry, air.weak_point, telling),
        gauntlet=nearest_across(how_far, fight.body.position, groups.sides, hulls, ships),
    )


def _dogfighting(air: Air, groups: AirGroups) -> Array:
    fight, hunts = air.fight, groups.each(lambda squadron: HUNTS.get(squadron.craft, 0.0))
    assert fight.target is not None
    position, alive = from_slot((fight.body.position, fight.health.alive), fight.target)
    return (fight.target != NOBODY) & alive & ((position - fight.body.position).length() < hunts)
