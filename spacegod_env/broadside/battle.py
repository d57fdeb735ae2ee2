"""A battle between any two fleets: its state, and one second of it."""

from dataclasses import replace
from functools import reduce

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import (
    armour,
    bracing,
    command,
    damage_control,
    fates,
    formations,
    gunnery,
    hardpoints,
    heat,
    helm,
    ledger,
    marks,
    ordnance,
    point_defence,
    shields,
)
from spacegod_env.broadside.armour import Blows, Plating, Pounding, Profile
from spacegod_env.broadside.command import Staff
from spacegod_env.broadside.damage_control import Workshop
from spacegod_env.broadside.fates import Field, Spirit
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.gunnery import Armament, FireControl
from spacegod_env.broadside.marks import Lookout
from spacegod_env.broadside.ordnance import Magazines
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.sights import Sights, take_sights
from spacegod_env.broadside.starts import face_off
from spacegod_env.broadside.state import Battle, Directive, Orders, demanded, hull_share, mean_radius, strength
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import strongest
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import LONG_AGO
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Quat
from spacegod_env.dogfight.hits import Path, passes_within
from spacegod_env.dogfight.ramming import meet


def begin(fleets: Fleets, present: Array, params: Params, dice: Dice) -> Battle:
    """`present` marks the slots that hold a ship."""
    each, shape = fenced(Dice.deal)(dice, "ships", fleets.sides.slots), present.shape
    zero, nobody, whole = (
        jnp.zeros(shape, jnp.float32),
        jnp.full(shape, NOBODY, jnp.int32),
        hardpoints.whole(fleets, shape),
    )
    battle = Battle(
        body=face_off(fleets, params, dice),
        fate=jnp.where(present, fates.IN_ACTION, fates.ABSENT).astype(jnp.int32),
        hull=params["hull"] * present,
        hardpoints=whole,
        fields=shields.raised(_emitters(whole, fleets), figures(Emitters, params)),
        guns=gunnery.loaded(fleets.guns, shape),
        launchers=ordnance.stocked(fleets.launchers, figures(Magazines, params)),
        since_brace=zero + LONG_AGO,
        crew=jnp.round(params["crew"]),
        marines=jnp.round(params["marines"]),
        nerve=fates.nerve(figures(Spirit, params), each),
        withdrawing=zero,
        pods=fates.no_pods(shape),
        mark=jnp.broadcast_to(1 - fleets.sides.own, shape) if fleets.single else nobody,
        scored=zero,
        fielded=fleets.sides.sums(fleets.each(lambda design: design.price) * present)[0],
        dice=each.next(),
        heat=zero if fleets.hot else None,
        coordination=command.uncommanded(shape) if fleets.commanded else None,
        ledger=ledger.blank(fleets, zero) if fleets.logged else None,
    )
    if not fleets.single:
        line = formations.Line(nobody, nobody, jnp.full(shape, formations.AT_WILL, jnp.int32))
        battle = replace(battle, line=line, directive=Directive(jnp.zeros(shape, jnp.int32), nobody))
    return keep_watch(battle, fleets, params)


def engage(battle: Battle, orders: Orders, fleets: Fleets, params: Params) -> Battle:
    """One second. Every ship does everything at once."""
    battle, orders = take_orders(battle, orders, fleets)
    control, sights = fire_control(battle, orders, fleets, params), look_out(battle, params)
    battle = open_fire(battle, orders, sights, control, fleets, params)
    battle, paths, rammed, burning = manoeuvre(battle, orders, control, fleets, params)
    battle, blows = fly_the_shots(battle, orders, paths, control, fleets, params)
    battle = take_the_hits(battle, orders, blows, rammed, fleets, params)
    battle = shed_heat(battle, control, burning, fleets)
    battle = settle_fates(repair(battle, orders, fleets, params), orders, sights, fleets, params)
    return keep_watch(replace(battle, dice=battle.dice.next()), fleets, params)


def take_orders(battle: Battle, orders: Orders, fleets: Fleets) -> tuple[Battle, Orders]:
    """With its bridge shot away a ship takes none, and its guns fire at will."""
    orders = fenced(select)(battle.conned(fleets), orders, Orders.neutral(battle.hull))
    since, withdrawing = bracing.brace(battle.since_brace, orders.crew.brace > 0), orders.crew.withdraw > 0
    battle = replace(battle, since_brace=since, withdrawing=fates.withdraw(battle.withdrawing, withdrawing))
    if battle.lookout is None or battle.line is None:
        return battle, orders
    mark = fenced(marks.pick)(battle.mark, orders.mark, battle.lookout, battle.in_action, fleets)
    formation = formations.signalled(battle.line, orders.fleet) if fleets.signals else battle.line.formation
    return replace(battle, mark=mark, line=replace(battle.line, formation=formation)), orders


@fenced
def fire_control(battle: Battle, orders: Orders, fleets: Fleets, params: Params) -> FireControl:
    one = jnp.ones_like(battle.hull)
    surety, blur, retarget = one, one, one * command.RETARGET
    if battle.coordination is not None:
        surety, blur, retarget = command.service(battle.coordination, figures(Staff, params))
    pace = one if battle.heat is None else heat.throttle(battle.heat, orders.crew.run_hot > 0)
    return FireControl(surety, blur, retarget, pace, silent=bracing.braced(battle.since_brace) | ~battle.in_action)


def look_out(battle: Battle, params: Params) -> Sights:
    slots = battle.mark[None] if battle.lookout is None else jnp.concatenate([battle.mark[None], battle.lookout.foes])
    slots = jnp.where(from_slot(battle.in_action, slots), slots, NOBODY) if battle.lookout is None else slots
    return take_sights(
        fenced(jnp.asarray)(slots), battle.body, fenced(Quat.axes)(battle.body.attitude), mean_radius(params)
    )


def open_fire(
    battle: Battle, orders: Orders, sights: Sights, control: FireControl, fleets: Fleets, params: Params
) -> Battle:
    able = hardpoints.standing(battle.hardpoints, fleets, "gun") & battle.in_action
    if (phasers := fleets.guns["sweeping"] > 0).any():
        # A sweep takes what is closing on the ship before it takes a hull.
        able &= ~(phasers & (orders.guns.sweep > 0) & fenced(battle.beset)(fleets))
    guns = gunnery.open_fire(
        battle.guns, fleets.guns, able, orders.guns, sights, control, figures(Armament, params), battle.dice
    )
    boarders = jnp.where(orders.boarders.away > 0, gunnery.AT_WILL, gunnery.HOLD)
    order = jnp.where(fleets.launchers["party"] > 0, boarders, orders.guns.launchers)
    able = hardpoints.standing(battle.hardpoints, fleets, "launcher") & battle.in_action
    launchers = ordnance.launch(battle.launchers, fleets.launchers, able, order, sights, control)
    return replace(battle, guns=guns, launchers=launchers)


def manoeuvre(
    battle: Battle, orders: Orders, control: FireControl, fleets: Fleets, params: Params
) -> tuple[Battle, Path, Pounding, Array]:
    """Also returns the paths flown, what collisions did, and how hard each drive burned."""
    before, engines = battle.body, fenced(hardpoints.share_left)(battle.hardpoints, fleets, "engine")
    wheel = fenced(helm.helm_for)(orders.helm, battle.conned(fleets) & (engines > 0), params)
    after = helm.sail(before, wheel, engines * control.pace, fleets, params)
    track = (after.position - before.position) * (1 / SECONDS)
    paths = fenced(Path)(before.position, track, mean_radius(params), battle.in_action)
    partner = fenced(_within_reach)(battle, replace(paths, radius=params["arm"]))
    body, damage, _, side = meet(before, after, paths, partner, fleets.sides.everyone, params, SECONDS)
    side = body.attitude.axes().to_own(side)
    patch = fenced(shields.patch_at)(replace(side, x=side.x * params["beam"] / params["length"]))
    rammed = jnp.where(shields.rows() == patch, damage, 0.0)
    return replace(battle, body=body), paths, Pounding(rammed, rammed), jnp.abs(wheel.throttle)


def _within_reach(battle: Battle, spheres: Path) -> Array:
    """The nearest foe or else the nearest friend, if the spheres round the two hulls meet."""
    near = [battle.mark] if battle.lookout is None else [battle.lookout.friends[0], battle.lookout.foes[0]]
    partner = jnp.full_like(battle.mark, NOBODY)
    for slot in near:
        meets = passes_within(spheres.position, spheres.velocity, SECONDS, from_slot(spheres, slot), spheres.radius)
        partner = jnp.where(meets & spheres.alive & (slot != NOBODY), slot, partner)
    return partner


def fly_the_shots(
    battle: Battle, orders: Orders, paths: Path, control: FireControl, fleets: Fleets, params: Params
) -> tuple[Battle, dict[str, Blows]]:
    flight, slugs = gunnery.arrive(battle.guns, battle.body.position)
    surety = jnp.where(control.silent, 0.0, control.surety * params["defence_fire"])
    screens = fenced(point_defence.own_screen)(battle.hardpoints, orders.guns.sweep > 0, surety, fleets)
    if battle.lookout is not None:
        screens = fenced(point_defence.with_escorts)(screens, paths.position, battle.lookout.friends)
    salvos, warheads, _ = ordnance.run_down(
        battle.launchers, fleets.launchers, paths, screens, figures(Magazines, params), battle.dice
    )
    battle = replace(
        battle, guns=replace(battle.guns, flight=flight), launchers=replace(battle.launchers, salvos=salvos)
    )
    return battle, fenced(dict)(gun=slugs, launcher=warheads)


def take_the_hits(
    battle: Battle, orders: Orders, blows: dict[str, Blows], rammed: Pounding, fleets: Fleets, params: Params
) -> Battle:
    emitters, plating, axes = figures(Emitters, params), figures(Plating, params), battle.body.attitude.axes()
    hulls = fenced(Profile)(
        axes.forward, axes.right, params["beam"] / params["length"], plating.armour, plating.angling
    )
    fields, focused = fenced(shields.shares)(battle.fields, emitters), orders.guns.spread <= 0
    landed = (armour.land(each, hulls, fields, focused, battle.dice)[0] for each in blows.values())
    pounding = reduce(Pounding.__add__, landed, rammed)
    after = suffer(battle, pounding, orders.repair.shields > 0, fleets, params)
    # Only hull counts, since a field that regrows could be shot for ever.
    worth = fenced(lambda: (battle.hull - after.hull) / plating.hull / jnp.maximum(sum(pounding.struck), 1e-6))()
    earned = sum(sum(each.damage * from_slot(worth, each.victim)) for each in blows.values())
    entered = None if battle.ledger is None else ledger.enter(battle.ledger, blows, battle.in_action, fleets)
    return replace(after, scored=battle.scored + earned, ledger=entered)


def suffer(battle: Battle, pounding: Pounding, tended: Array, fleets: Fleets, params: Params) -> Battle:
    """The fields take what they can, then the plate, and what is left strikes the hull and one thing on it."""
    felt = fenced(
        lambda: battle.in_action * jnp.where(bracing.braced(battle.since_brace), bracing.BRACED_DAMAGE, 1.0)
    )()
    struck = fenced(jnp.multiply)(pounding.struck, felt)
    through = fenced(lambda: pounding.piercing * felt * jnp.maximum(1 - battle.fields.charge / (struck + 1e-9), 0.0))()
    damage, patch = fenced(lambda: (sum(through), strongest(*through)))()
    hot = False if battle.heat is None else battle.heat > heat.THROTTLING
    row = fenced(hardpoints.exposed)(battle.hardpoints, patch, hull_share(battle, params), hot, fleets, battle.dice)
    mounts = fenced(
        lambda: hardpoints.harm(battle.hardpoints, hardpoints.on_row(row, damage * hardpoints.SHARE, fleets))
    )()
    charging = hardpoints.standing(mounts, fleets, "gun") & (battle.guns.reloading > 0)
    draw = reduce(jnp.maximum, jnp.where(charging, fleets.guns["draw"], 0.0)) if fleets.guns["draw"].any() else 0.0
    emitters, lost = figures(Emitters, params), jnp.minimum(damage, battle.hull)
    return replace(
        battle,
        hull=battle.hull - lost,
        hardpoints=mounts,
        fields=shields.soak(
            battle.fields, struck, _emitters(mounts, fleets), emitters, battle.in_action * (1 - draw), tended
        ),
        crew=jnp.maximum(battle.crew - fates.CASUALTIES * params["crew"] * lost / params["hull"], 0.0),
    )


def shed_heat(battle: Battle, control: FireControl, burning: Array, fleets: Fleets) -> Battle:
    if battle.heat is None:
        return battle
    at_work = hardpoints.standing(battle.hardpoints, fleets, "gun") & ((battle.guns.reloading > 0) | battle.guns.fired)
    firing = sum(at_work.astype(jnp.float32)) / fleets.guns.fitted.sum(axis=0).clip(1).astype("f")
    panels = hardpoints.share_left(battle.hardpoints, fleets, "radiator")
    warmer = heat.build_up(battle.heat, firing, burning, control.pace, panels)
    warmer = fenced(jnp.where)(fleets.groups["radiator"].fitted[0] & battle.in_action, warmer, 0.0)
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


def settle_fates(battle: Battle, orders: Orders, sights: Sights, fleets: Fleets, params: Params) -> Battle:
    sides, spirit = fleets.sides, figures(Spirit, params)

    def met() -> Array:
        ours, theirs = sides.sums(strength(battle, fleets, params))
        from_centre, nearest = battle.body.position.length(), reduce(jnp.minimum, sights.distance)
        ends = {
            fates.BLOWN_UP: ~hardpoints.standing(battle.hardpoints, fleets, "reactor")[0],
            fates.SHOT_APART: battle.hull <= 0,
            fates.ESCAPED: fates.gets_away(from_centre, nearest, battle.withdrawing, figures(Field, params)),
        }
        if fleets.convoy:
            ends[fates.RANSOMED] = demanded(battle, fleets, params) & (orders.hail.submit > 0)
        struck = fates.strikes(hull_share(battle, params), ours, theirs, battle.nerve) & (battle.crew > 0)
        terms = fates.on_terms(sides.either(spirit.terms[-1], spirit.terms[0]))
        return jnp.select([~battle.in_action, *ends.values(), struck], [battle.fate, *ends, terms], fates.IN_ACTION)

    return leave(battle, fenced(met)(), params)


def leave(battle: Battle, fate: Array, params: Params) -> Battle:
    aboard, complement = battle.crew + battle.marines, params["crew"] + params["marines"]
    pods = fates.abandon_ship(battle.pods, fate != battle.fate, fate, aboard, complement, battle.dice)
    return replace(battle, fate=fate, pods=pods, hull=jnp.where(fate >= fates.SCUTTLED, 0.0, battle.hull))


def keep_watch(battle: Battle, fleets: Fleets, params: Params) -> Battle:
    """Who commands, who leads the line, who is nearest, and whom each ship is assigned."""
    sides, position, in_action = fleets.sides, battle.body.position, battle.in_action
    commanding, shared = jnp.zeros_like(in_action), jnp.full_like(battle.mark, NOBODY)
    if battle.coordination is not None:
        commanding = battle.conned(fleets) & (params["suites"] >= 0.5)
        coordination = command.coordinate(battle.coordination, commanding, position, figures(Staff, params), fleets)
        shared = jnp.where(coordination.commander == NOBODY, NOBODY, from_slot(battle.mark, coordination.commander))
        battle = replace(battle, coordination=coordination)
    if battle.line is None or battle.directive is None:
        return battle
    lance = (fleets.guns["draw"] > 0).any() and hardpoints.working(battle.hardpoints, fleets, "gun", "draw") > 0
    hot = False if battle.heat is None else battle.heat > heat.THROTTLING
    appeals = marks.appeal(hull_share(battle, params), lance, hot, in_action, fleets)
    lookout = Lookout(
        foes=marks.nearest(sides.foes, position, in_action),
        friends=marks.nearest(sides.friends, position, in_action),
        assigned=marks.assign(battle.mark, shared, battle.directive.division, position, appeals, fleets),
    )
    under_way = battle.conned(fleets) & (battle.withdrawing < fates.BREAKING_OFF)
    line = fenced(formations.form_line)(under_way, commanding, battle.line.formation, fleets)
    return replace(battle, lookout=lookout, line=line, mark=fenced(marks.kept)(battle.mark, lookout, in_action))


def _emitters(mounts: Array, fleets: Fleets) -> Array:
    return jnp.where(hardpoints.standing(mounts, fleets, "emitter"), fleets.groups["emitter"]["output"], 0.0)
