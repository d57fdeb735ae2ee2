"""What a second of battle does to a hull: its hits, its heat, and its repairs."""

from dataclasses import replace
from functools import reduce

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import armour, bracing, damage_control, fates, hardpoints, heat, shields
from spacegod_env.broadside.air import weak_points
from spacegod_env.broadside.armour import Blows, Plating, Pounding, Profile
from spacegod_env.broadside.damage_control import Workshop
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.state import Battle, Orders, hull_share
from spacegod_env.core.fields import strongest
from spacegod_env.core.params import Params, figures
from spacegod_env.core.sides import from_slot
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Vec3


def take_the_hits(
    battle: Battle, orders: Orders, blows: dict[str, Blows], rammed: Pounding, fleets: Fleets, params: Params
) -> tuple[Battle, Vec3]:
    """Also returns where each salvo struck."""
    plating, axes = figures(Plating, params), battle.body.attitude.axes()
    slenderness = params["beam"] / params["length"]
    hulls = fenced(Profile)(axes.forward, axes.right, slenderness, plating.armour, plating.angling)
    fields, focused = fenced(shields.shares)(battle.fields, figures(Emitters, params)), orders.guns.spread <= 0
    landed = {group: armour.land(each, hulls, fields, focused, battle.dice) for group, each in blows.items()}
    pounding = reduce(Pounding.__add__, (each for each, _ in landed.values()), rammed)
    pounding = pounding if battle.air is None else pounding + battle.air.raid.pounding
    after = suffer(battle, pounding, orders.repair.shields > 0, fleets, params)
    # Only hull counts, since a field that regrows could be shot for ever.
    worth = fenced(lambda: (battle.hull - after.hull) / plating.hull / jnp.maximum(sum(pounding.struck), 1e-6))()
    earned = sum(sum(each.damage * from_slot(worth, each.victim)) for each in blows.values())
    return replace(after, scored=battle.scored + earned), landed["launcher"][1]


def suffer(battle: Battle, pounding: Pounding, tended: Array, fleets: Fleets, params: Params) -> Battle:
    """The fields take what they can, then the plate, and what is left strikes the hull and one thing on it."""
    felt = battle.in_action * jnp.where(bracing.braced(battle.since_brace), bracing.BRACED_DAMAGE, 1.0)
    struck = fenced(jnp.multiply)(pounding.struck, felt)
    through = felt * jnp.maximum(1 - battle.fields.charge / (struck + 1e-9), 0.0)
    piercing = fenced(jnp.multiply)(pounding.piercing, through)
    damage, patch = fenced(lambda: (reduce(jnp.add, piercing), strongest(*piercing)))()
    hot = False if battle.heat is None else battle.heat > heat.THROTTLING
    row = fenced(hardpoints.exposed)(battle.hardpoints, patch, hull_share(battle, params), hot, fleets, battle.dice)
    shares = hardpoints.on_row(row, damage * hardpoints.SHARE, fleets)
    if battle.air is not None:
        shares += weak_points.within(battle.air.raid, through, battle.hardpoints, fleets)
    mounts, lost = fenced(hardpoints.harm)(battle.hardpoints, shares), jnp.minimum(damage, battle.hull)
    pace, emitters = battle.in_action * (1 - _drawn(battle, fleets)), figures(Emitters, params)
    return replace(
        battle,
        hull=battle.hull - lost,
        hardpoints=mounts,
        fields=shields.soak(
            battle.fields, struck, hardpoints.outputs(mounts, fleets, "emitter"), emitters, pace, tended
        ),
        crew=jnp.maximum(battle.crew - fates.CASUALTIES * params["crew"] * lost / params["hull"], 0.0),
    )


def _drawn(battle: Battle, fleets: Fleets) -> Array | float:
    """The share of the fields' regrowth that a charging lance takes."""
    if not fleets.guns["draw"].any():
        return 0.0
    charging = hardpoints.standing(battle.hardpoints, fleets, "gun") & (battle.guns.reloading > 0)
    return jnp.where(charging, fleets.guns["draw"], 0.0).max(axis=0)


def shed_heat(battle: Battle, throttled: Array, burning: Array, fleets: Fleets) -> Battle:
    if battle.heat is None:
        return battle
    at_work = hardpoints.standing(battle.hardpoints, fleets, "gun") & ((battle.guns.reloading > 0) | battle.guns.fired)
    firing = sum(at_work.astype(jnp.float32)) / fleets.guns.count.clip(1)
    panels = hardpoints.share_left(battle.hardpoints, fleets, "radiator")
    warmer = heat.build_up(battle.heat, firing, burning, throttled, panels)
    warmer = fenced(jnp.where)((fleets.groups["radiator"].count > 0) & battle.in_action, warmer, 0.0)
    past = heat.overheated(warmer)

    def burn(before: tuple[Array, Array]) -> tuple[Array, Array]:
        burnt = hardpoints.harm(before[0], hardpoints.by_group(fleets, heat.BURNS) * past * SECONDS)
        return burnt, before[1] * (1 - heat.SCALDED * past * SECONDS)

    mounts, crew = only_if(past.any(), burn, (battle.hardpoints, battle.crew))
    return replace(battle, heat=warmer, hardpoints=mounts, crew=crew)


def repair(battle: Battle, orders: Orders, fleets: Fleets, params: Params) -> Battle:
    focus = fenced(strongest)(orders.repair.weapons, orders.repair.shields, orders.repair.engines) + 1
    hands = jnp.where(battle.in_action, battle.crew, 0.0)
    mended = fenced(damage_control.mend)(battle.hardpoints, hands, focus, figures(Workshop, params), fleets)
    return replace(battle, hardpoints=mended)
