"""The craft of a battle: how they begin, one second in the hangars, and one decision in the cockpits."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import shields
from spacegod_env.broadside.air import duties, hangars, recon, weak_points
from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.air.state import FLYING, Air, Hulls, craft_params
from spacegod_env.broadside.air.weak_points import Vitals
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.point_defence import Screen
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.state import Battle
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import Params, figures
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight import fight as dogfight
from spacegod_env.dogfight.damage import Armour, suffer
from spacegod_env.dogfight.fight import Controls
from spacegod_env.dogfight.hits import Path
from spacegod_env.dogfight.runs import ON_THE_QUARRY, Quarry

DECISION = dogfight.SECONDS
BURST = 10.0  # points of point defence that land on a craft at once
SMALL = 0.3  # share of the fire that would hit a missile which hits a craft, since that does not fly straight
WEAVING = 300.0  # m/s across the line of fire at which a craft is missed half the time
TORPEDO_TOUGHNESS = 600.0  # points of point defence that bring one down, on average
APPROACH = {"start_scatter": 0.0, "start_slow": 0.6, "start_fast": 0.6}


def begin(battle: Battle, groups: AirGroups, logged: bool, params: Params, dice: Dice) -> Air:
    """A craft that is already in the air begins in its vee, where its side's first ship does."""
    berth, home, wait = hangars.first_berths(groups, battle.in_action)
    own = craft_params(params) | {name: jnp.float32(value) for name, value in APPROACH.items()}
    own |= {name: params[name] for name in ("start_near", "start_far")}
    fight, zero, ships = dogfight.begin(groups.lineup, berth == FLYING, own, dice), 0 * wait, 0 * battle.hull
    nobody = jnp.full(home.shape, NOBODY, jnp.int32)
    return Air(
        fight=replace(fight, fielded=zero + groups.sides.either(groups.sides.blue, groups.sides.red)),
        berth=berth,
        home=home,
        wait=wait,
        returning=zero > 0,
        quarry=nobody,
        weak_point=jnp.zeros_like(nobody),
        gauntlet=nobody,
        flak=zero,
        scored=zero,
        dice=fenced(Dice.deal)(dice, "craft", len(home)),
        clock=ships[0],
        behind=ships[0],
        track=battle.body.velocity,
        swing=battle.body.spin,
        screens=Screen(ships, ships),
        painted=ships > 0,
        jammed=ships > 0,
        raid=weak_points.unhurt(ships.shape),
        ledger=dict.fromkeys(("craft_gun", *(f"craft_{kind}" for kind in fight.racks)), zero) if logged else None,
    )


def poses_now(battle: Battle, air: Air) -> tuple[Vec3, Quat]:
    """Where the hulls are at the craft's own moment."""
    return battle.body.position - air.track * air.behind, battle.body.attitude @ Quat.turning(air.swing * -air.behind)


@fenced
def hulls_now(battle: Battle, air: Air, params: Params) -> Hulls:
    position, attitude = poses_now(battle, air)
    return Hulls(position, air.track, attitude.axes(), params["length"] / 2, params["beam"] / 2, battle.in_action)


def muster(battle: Battle, air: Air, recalled: Array, fleets: Fleets, groups: AirGroups, params: Params) -> Air:
    """Once a second, as the craft set out after the hulls."""
    hulls, fields = hulls_now(battle, air, params), shields.shares(battle.fields, figures(Emitters, params))
    air = hangars.tend(air, hulls, battle, recalled, fleets, groups, craft_params(params))
    air = fenced(duties.brief)(air, hulls, fields, fleets.sides, groups)
    if groups.are("recon").any():
        air = replace(
            air, painted=recon.painted(air, hulls, groups), jammed=recon.jammed(air, hulls, fleets.sides, groups)
        )
    return air


def on_a_run(air: Air, hull: Hulls, groups: AirGroups) -> Array:
    """So is a wreck, for as long as its torpedo runs."""
    return (air.quarry != NOBODY) & hull.in_action & ~groups.are("recon")


def aim_point(battle: Battle, air: Air, hull: Hulls) -> tuple[Vec3, Vec3]:
    """The place of each craft's weak point, and its velocity, which on a long hull is largely the hull's turning."""
    place = weak_points.place_on(hull, air.weak_point)
    turning = from_slot(battle.body.spin, air.quarry).cross(place)
    return hull.position + hull.axes.to_world(place), hull.velocity + hull.axes.to_world(turning)


def fly(battle: Battle, air: Air, controls: Controls, groups: AirGroups, params: Params) -> Air:
    """One decision of every pilot."""
    own, hull = craft_params(params), fenced(from_slot)(hulls_now(battle, air, params), air.quarry)
    air = replace(air, weak_point=(air.weak_point + (controls.weak_point.next > 0)) % len(weak_points.WEAK_POINTS))
    engaged, painted = on_a_run(air, hull, groups), from_slot(air.painted, air.quarry)
    if "torpedo" in air.fight.racks:
        own["torpedo_push"] *= jnp.where(engaged & painted, recon.GUIDED, 1.0)
    quarry = fenced(Quarry)(engaged, Path(*aim_point(battle, air, hull), 0 * air.flak, engaged))
    before, (fight, _) = air.fight, dogfight.exchange(air.fight, controls, groups.lineup, own, quarry)
    air = replace(air, fight=fight, behind=jnp.maximum(air.behind - DECISION, 0.0), dice=air.dice.next())
    air = replace(air, clock=air.clock + DECISION)
    hulls = hulls_now(battle, air, params)
    air = run_the_gauntlet(air, hulls, own)
    if "torpedo" in fight.racks:
        air = draw_off(air, fight.racks["torpedo"].left < before.racks["torpedo"].left, painted, hulls)
    shooting = (fight.rounds.life > 0).any(axis=0) | sum(
        (rack.missiles.life > 0).any(axis=0) for rack in fight.racks.values()
    )
    return only_if((engaged & (shooting > 0)).any(), lambda air: strike(battle, air, hulls, engaged, own, params), air)


def gap_to(position: Vec3, hull: Hulls) -> tuple[Array, Vec3]:
    """From the capsule round a hull, and the direction out from it."""
    offset, spine = position - hull.position, hull.half_length - hull.half_beam
    out = offset - hull.axes.forward * jnp.clip(offset.dot(hull.axes.forward), -spine, spine)
    return out.length() - hull.half_beam, out.unit()


@fenced
def run_the_gauntlet(air: Air, hulls: Hulls, own: Params) -> Air:
    """Point defence falls mostly on the nearest craft. One that flies into the plating is wrecked."""
    body, health = air.fight.body, air.fight.health
    hull, screen = fenced(from_slot)((hulls, air.screens), air.gauntlet)
    gap, out = fenced(gap_to)(body.position, hull)
    near = health.alive & (air.gauntlet != NOBODY) & hull.in_action
    weight = jnp.where(near & (gap < screen.reach), (screen.reach / (jnp.maximum(gap, 0.0) + 300.0)) ** 4, 0.0)
    share = weight / (from_slot(to_slot(weight, air.gauntlet, len(hulls.in_action)), air.gauntlet) + 1e-9)
    crossing = (body.velocity - hull.velocity).across(out)
    flak = SMALL * screen.fire * share / (1 + crossing.dot(crossing) / WEAVING**2)
    shot = BURST * jnp.floor(flak * (DECISION / BURST) + air.dice.uniform("flak"))
    inside = weak_points.squeezed(hull.axes.to_own(body.position - hull.position), hull).length() < 1
    health = suffer(health, figures(Armour, own), shot, jnp.where(near & inside, health.hull, 0.0), 0.0)
    return replace(air, fight=replace(air.fight, health=health), flak=flak)


def draw_off(air: Air, launched: Array, painted: Array, hulls: Hulls) -> Air:
    """A capital's decoys have one chance at each torpedo, and its point defence has all the way in."""
    rack = air.fight.racks["torpedo"]
    homing = rack.missiles.mark == ON_THE_QUARRY
    running = jnp.asarray(sum(homing.astype(jnp.float32)))
    shared = from_slot(
        air.screens.fire / jnp.maximum(to_slot(running, air.quarry, len(hulls.in_action)), 1.0), air.quarry
    )
    chance = jnp.where(
        launched,
        jnp.where(painted, recon.DECOYED["painted"], recon.DECOYED["plain"]),
        shared * DECISION / TORPEDO_TOUGHNESS,
    )
    mark = jnp.where(homing & (air.dice.uniform("decoy") < chance), NOBODY, rack.missiles.mark)
    racks = air.fight.racks | {"torpedo": replace(rack, missiles=replace(rack.missiles, mark=mark))}
    return replace(air, fight=replace(air.fight, racks=racks))


def strike(battle: Battle, air: Air, hulls: Hulls, engaged: Array, own: Params, params: Params) -> Air:
    """The rounds and the ordnance that went into each craft's capital in this decision."""
    fight, ship = air.fight, air.quarry
    hull, armour, vitals, whole = fenced(from_slot)(
        (hulls, params["armour"], figures(Vitals, params), params["hull"]), ship
    )
    left = (battle.fields.charge - air.raid.pounding.struck) * (shields.PATCHES / (params["shield"] + 1e-6))
    weapons = {"gun": (fight.rounds, fight.rounds.life > 0)}
    weapons |= {kind: (rack.missiles, rack.missiles.mark == ON_THE_QUARRY) for kind, rack in fight.racks.items()}  # type: ignore[misc]
    for kind, (shots, live) in weapons.items():
        crossed, point, line = weak_points.crossing(shots.position, shots.velocity, DECISION, hull)
        hit, field = crossed & live & engaged, shields.of_patch(left, shields.patch_at(point), ship)
        bare = jnp.where((field <= weak_points.DOWN) & (kind == "torpedo"), vitals.bare_hull, 1.0)
        damage = fenced(jnp.where)(hit, own[f"{kind}_damage"] * bare, 0.0)
        raid, piercing = weak_points.land(air.raid, ship, damage, point, line, hull, armour, vitals)
        spent = replace(shots, life=jnp.where(hit, 0.0, shots.life))
        if kind == "gun":
            fight = replace(fight, rounds=spent)
        else:
            gone = replace(spent, mark=jnp.where(hit, NOBODY, fight.racks[kind].missiles.mark))  # type: ignore[call-arg]
            fight = replace(fight, racks=fight.racks | {kind: replace(fight.racks[kind], missiles=gone)})  # type: ignore[arg-type]
        ledger = air.ledger and air.ledger | {f"craft_{kind}": air.ledger[f"craft_{kind}"] + sum(damage)}
        air = replace(
            air, raid=raid, scored=air.scored + sum(piercing * (field <= weak_points.DOWN)) / whole, ledger=ledger
        )
    return replace(air, fight=fight)


def set_out(air: Air, track: Vec3, before: Quat, after: Quat, screens: Screen) -> Air:
    """The hulls have moved on a second, and taken what the craft did in the last."""
    turn = Quat(before.w, -before.x, -before.y, -before.z) @ after
    half = Vec3(turn.x, turn.y, turn.z)  # the sine of half the angle, along the axis
    swing = half * ((2 + half.dot(half) / 3) / SECONDS)
    return replace(
        air,
        behind=0 * air.behind + SECONDS,
        track=track,
        swing=swing,
        screens=screens,
        raid=weak_points.unhurt(track.x.shape),
    )
