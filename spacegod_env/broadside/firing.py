"""A battle's weapons in one second: fire control, opening fire, and the shots' flight."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import bracing, command, gunnery, hardpoints, heat, ledger, ordnance, parties, point_defence
from spacegod_env.broadside.air import cockpits, recon
from spacegod_env.broadside.armour import Blows
from spacegod_env.broadside.command import Staff
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.gunnery import Armament, FireControl
from spacegod_env.broadside.ordnance import Magazines
from spacegod_env.broadside.point_defence import Screen
from spacegod_env.broadside.sights import MARK, Sights, lay, take_sights
from spacegod_env.broadside.state import Battle, Orders, mean_radius
from spacegod_env.core.params import Params, figures
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat
from spacegod_env.dogfight.hits import Path


@fenced
def fire_control(battle: Battle, orders: Orders, params: Params) -> FireControl:
    one = jnp.ones_like(battle.hull)
    surety, blur, retarget = one, one, one * command.RETARGET
    if battle.coordination is not None:
        surety, blur, retarget = command.service(battle.coordination, figures(Staff, params))
    if battle.air is not None:
        surety *= jnp.where(battle.air.jammed, recon.JAMMED, 1.0)
    pace = one if battle.heat is None else heat.throttle(battle.heat, orders.crew.run_hot > 0)
    return FireControl(surety, blur, retarget, pace, silent=bracing.braced(battle.since_brace) | ~battle.in_action)


def look_out(battle: Battle, params: Params) -> Sights:
    slots = battle.mark[None]
    if battle.lookout is not None:
        slots = fenced(jnp.concatenate)([slots, battle.lookout.foes])
    return take_sights(slots, battle.body, fenced(Quat.axes)(battle.body.attitude), mean_radius(params))


def open_fire(
    battle: Battle, orders: Orders, sights: Sights, control: FireControl, fleets: Fleets, params: Params
) -> Battle:
    able, armament = hardpoints.standing(battle.hardpoints, fleets, "gun") & battle.in_action, figures(Armament, params)
    if (phasers := fleets.guns["sweeping"] > 0).any():
        # A sweep takes what is closing on the ship before it takes a hull.
        able &= ~(phasers & (orders.guns.sweep > 0) & fenced(_beset)(battle, fleets))
    if battle.air is not None and fleets.air is not None:
        armament = replace(
            armament, sensors=armament.sensors * recon.sensor_reach(battle.air, fleets.sides, fleets.air)
        )
    gunner = orders.gunner if fleets.gunners else None
    guns = gunnery.open_fire(
        battle.guns, fleets.guns, able, orders.guns, sights, control, armament, battle.dice, gunner
    )
    return launch(replace(battle, guns=guns), orders, sights, control, fleets, params)


def _beset(battle: Battle, fleets: Fleets) -> Array:
    return battle.closing(fleets) + (0.0 if battle.air is None else cockpits.raiders(battle, battle.air)[0]) > 0


def launch(
    battle: Battle, orders: Orders, sights: Sights, control: FireControl, fleets: Fleets, params: Params
) -> Battle:
    able, manned = (
        hardpoints.standing(battle.hardpoints, fleets, "launcher") & battle.in_action,
        fleets.launchers["party"] > 0,
    )
    if fleets.boarding and manned.any():
        laid = lay(fleets.launchers, able, jnp.asarray(fleets.launchers["range"]), sights) == MARK
        able &= ~manned | parties.may_go(battle, laid & (orders.boarders.away > 0), fleets, params)
    elif manned.any():
        able &= ~manned
    order = jnp.where(manned, gunnery.AT_WILL, orders.guns.launchers)
    battle = replace(
        battle, launchers=ordnance.launch(battle.launchers, fleets.launchers, able, order, sights, control)
    )
    return parties.embark(battle, fleets) if fleets.boarding else battle


def screens(battle: Battle, orders: Orders, control: FireControl, fleets: Fleets, params: Params) -> Screen:
    surety = jnp.where(control.silent, 0.0, control.surety * params["defence_fire"])
    return fenced(point_defence.own_screen)(battle.hardpoints, orders.guns.sweep > 0, surety, fleets)


def fly_the_shots(
    battle: Battle, paths: Path, screens: Screen, fleets: Fleets, params: Params
) -> tuple[Battle, dict[str, Blows], Array]:
    """Also returns what lands, by group, and how many rounds of each salvo that is."""
    flight, slugs, by_gun = gunnery.arrive(battle.guns, battle.body.position)
    salvos, warheads, arrived = ordnance.run_down(
        battle.launchers, fleets.launchers, paths, screens, figures(Magazines, params), battle.dice
    )
    if battle.ledger is not None:
        landed = {"gun": by_gun, "launcher": warheads.damage}
        battle = replace(battle, ledger=ledger.enter(battle.ledger, landed, fleets))
    guns, launchers = replace(battle.guns, flight=flight), replace(battle.launchers, salvos=salvos)
    return replace(battle, guns=guns, launchers=launchers), fenced(dict)(gun=slugs, launcher=warheads), arrived
