"""A battle between any two fleets: its state, and one second of it."""

from dataclasses import replace
from functools import reduce

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import (
    boarding,
    bracing,
    command,
    fates,
    firing,
    formations,
    gunnery,
    hardpoints,
    harm,
    heat,
    helm,
    ledger,
    marks,
    ordnance,
    parties,
    point_defence,
    shields,
)
from spacegod_env.broadside.air import sortie
from spacegod_env.broadside.armour import Pounding
from spacegod_env.broadside.command import Staff
from spacegod_env.broadside.fates import Field, Spirit
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.gunnery import FireControl
from spacegod_env.broadside.marks import Lookout
from spacegod_env.broadside.ordnance import Magazines
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.sights import Sights
from spacegod_env.broadside.starts import face_off
from spacegod_env.broadside.state import Battle, Directive, Orders, demanded, hull_share, mean_radius, strength
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import LONG_AGO
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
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
        fields=shields.raised(hardpoints.outputs(whole, fleets, "emitter"), figures(Emitters, params)),
        guns=gunnery.loaded(fleets.guns, shape),
        launchers=ordnance.stocked(fleets.launchers, figures(Magazines, params)),
        since_brace=zero + LONG_AGO,
        crew=jnp.round(params["crew"]),
        marines=jnp.round(params["marines"]),
        nerve=fates.nerve(figures(Spirit, params), each),
        withdrawing=zero,
        pods=fates.no_pods(shape),
        mark=nobody,
        scored=zero,
        fielded=jnp.maximum(fleets.sides.sums(fleets.each(lambda design: design.price) * present)[0], 1.0),
        dice=each.next(),
        heat=zero if fleets.hot else None,
        coordination=command.uncommanded(shape) if fleets.commanded else None,
        ledger=ledger.blank(fleets, zero) if fleets.logged else None,
    )
    if not fleets.single:
        line = formations.Line(nobody, nobody, jnp.full(shape, formations.AT_WILL, jnp.int32))
        battle = replace(battle, line=line, directive=Directive(jnp.zeros(shape, jnp.int32), nobody))
    if fleets.boarding:
        battle = replace(
            battle, decks=boarding.manned(battle.crew, battle.marines, each.next().next(), parties.training(params))
        )
    if fleets.air is not None:
        battle = replace(battle, air=sortie.begin(battle, fleets.air, fleets.logged, params, dice))
    return keep_watch(battle, fleets, params)


def engage(battle: Battle, orders: Orders, fleets: Fleets, params: Params) -> Battle:
    """One second. Every ship does everything at once, and the craft then fly through the same second."""
    battle, orders = take_orders(battle, orders, fleets)
    control, sights = firing.fire_control(battle, orders, params), firing.look_out(battle, params)
    battle = firing.open_fire(battle, orders, sights, control, fleets, params)
    attitude = battle.body.attitude
    battle, paths, rammed, burning = manoeuvre(battle, orders, control, fleets, params)
    screens = firing.screens(battle, orders, control, fleets, params)
    if battle.lookout is not None:
        screens = fenced(point_defence.with_escorts)(screens, paths.position, battle.lookout.friends)
    battle, blows, arrived = firing.fly_the_shots(battle, paths, screens, fleets, params)
    fields = shields.shares(battle.fields, figures(Emitters, params))
    battle, struck_at = harm.take_the_hits(battle, orders, blows, rammed, fleets, params)
    if fleets.boarding:
        battle = parties.board(battle, arrived, struck_at, fields, orders.boarders.away > 0, fleets, params)
    battle = harm.repair(harm.shed_heat(battle, control.pace, burning, fleets), orders, fleets, params)
    battle = settle_fates(battle, orders, sights, fleets, params)
    if battle.air is not None and fleets.air is not None:
        air = sortie.set_out(battle.air, paths.velocity, attitude, battle.body.attitude, screens)
        battle = replace(battle, air=sortie.muster(battle, air, orders.hangar.recall > 0, fleets, fleets.air, params))
    return keep_watch(replace(battle, dice=battle.dice.next()), fleets, params)


def take_orders(battle: Battle, orders: Orders, fleets: Fleets) -> tuple[Battle, Orders]:
    """With its bridge shot away a ship takes none, and its guns fire at will."""
    orders = fenced(select)(battle.conned(fleets), orders, Orders.neutral(battle.hull))
    since, withdrawing = bracing.brace(battle.since_brace, orders.crew.brace > 0), orders.crew.withdraw > 0
    # A merchant is safe only past the edge of the field, and a hull with no engines goes nowhere.
    withdrawing &= (hardpoints.working(battle.hardpoints, fleets, "engine") > 0) & ~fleets.each(
        lambda design: design.merchant
    )
    battle = replace(battle, since_brace=since, withdrawing=fates.withdraw(battle.withdrawing, withdrawing))
    if battle.lookout is None or battle.line is None:
        return battle, orders
    mark = fenced(marks.pick)(battle.mark, orders.mark, battle.lookout, battle.in_action, fleets)
    formation = formations.signalled(battle.line, orders.fleet) if fleets.signals else battle.line.formation
    return replace(battle, mark=mark, line=replace(battle.line, formation=formation)), orders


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
        meets = passes_within(
            spheres.position, spheres.velocity, SECONDS, fenced(from_slot)(spheres, slot), spheres.radius
        )
        partner = jnp.where(meets & spheres.alive & (slot != NOBODY), slot, partner)
    return partner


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
        fate = jnp.where(struck, terms, fates.IN_ACTION)
        if battle.decks is not None:
            fate = jnp.where(battle.decks.taken, parties.prize(battle, fleets, params), fate)
        return jnp.select([~battle.in_action, *ends.values()], [battle.fate, *ends], fate)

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
        return replace(battle, mark=jnp.where(sides.foes.pick(in_action, None), 1 - sides.own, NOBODY))
    lance = bool(fleets.guns["draw"].any()) and hardpoints.working(battle.hardpoints, fleets, "gun", "draw") > 0
    hot = False if battle.heat is None else battle.heat > heat.THROTTLING
    appeals = marks.appeal(hull_share(battle, params), lance, hot, in_action, fleets)
    if battle.decks is not None:
        appeals *= jnp.where(parties.intruders(battle) > 0, marks.BOARDED, 1.0)
    lookout = Lookout(
        foes=jnp.stack(sides.foes.closest(position, in_action, marks.WATCHED)),
        friends=jnp.stack(sides.friends.closest(position, in_action, marks.WATCHED)),
        assigned=marks.assign(battle.mark, shared, battle.directive.division, position, appeals, fleets),
    )
    under_way = battle.conned(fleets) & (battle.withdrawing < fates.BREAKING_OFF)
    line = fenced(formations.form_line)(under_way, commanding, battle.line.formation, fleets)
    return replace(battle, lookout=lookout, line=line, mark=fenced(marks.kept)(battle.mark, lookout, in_action))
