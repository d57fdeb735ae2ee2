"""A fight between any two sides of strike craft: its state, and one decision of it."""

from dataclasses import replace
from typing import TypeVar

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import absent
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import LONG_AGO
from spacegod_env.core.sides import NOBODY
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight import flares, gimbal, guns, hits, locks, logbook, missiles, power, turrets, wings
from spacegod_env.dogfight.arena import Arena, burn, outside
from spacegod_env.dogfight.damage import Armour, Health, condition, suffer, unharmed
from spacegod_env.dogfight.flares import Dispenser, FlareButton, Flares
from spacegod_env.dogfight.gimbal import Gimbal
from spacegod_env.dogfight.guns import Breech, Gun, Rounds, Trigger
from spacegod_env.dogfight.hits import Hits, Path
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.locks import Seeker
from spacegod_env.dogfight.logbook import Logbook
from spacegod_env.dogfight.missiles import Launch, Ordnance, Rack
from spacegod_env.dogfight.power import Pips, PowerShift
from spacegod_env.dogfight.ramming import ram
from spacegod_env.dogfight.runs import ON_THE_QUARRY, Quarry, WeakPointButton
from spacegod_env.dogfight.starts import face_off
from spacegod_env.dogfight.targets import Selector, retarget
from spacegod_env.dogfight.turrets import Mounts, Turrets
from spacegod_env.dogfight.wings import Command, WingOrder
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.motion import fly
from spacegod_env.flight.state import Body, Helm

SECONDS = PILOT.period


@pytree
class Controls:
    helm: Helm
    gun: Trigger
    missile: Launch
    torpedo: Launch
    flare: FlareButton
    power: PowerShift
    sights: Selector
    wing: WingOrder
    weak_point: WeakPointButton


@pytree
class Fight:
    """A system that the lineup lacks is None. Wrecks keep their slots, and an empty slot is a wreck from the start."""

    body: Body
    health: Health
    touches: Array  # (slots, envs) int32 decisions on which it touched another hull
    breech: Breech
    rounds: Rounds
    racks: dict[str, Rack]  # by kind of ordnance
    barrel: Vec3 | None = None  # (slots, envs) a gimballed gun's, own frame
    turrets: Turrets | None = None
    pips: Pips | None = None
    lock: Array | None = None  # (slots, envs) progress on the target
    flares: Flares | None = None
    command: Command | None = None
    target: Array | None = None  # (slots, envs) int32 slot in the sights, or NOBODY
    held: Array | None = None  # (slots, envs) s since the target changed
    fielded: Array | None = None  # (slots, envs) ships that this one's side began with
    scored: Array | None = None  # (slots, envs) hulls that its own hits have destroyed, in shares of one
    near: dict[str, list[Array]] | None = None  # (slots, envs) each ship's neighbours: "foe" and "friend"
    log: Logbook | None = None


F = TypeVar("F", bound=Fight)


def begin(lineup: Lineup, present: Array | None, params: Params, dice: Dice) -> Fight:
    """`present` marks the slots that hold a ship; None fills them all."""
    each = fenced(Dice.deal)(dice, "ships", lineup.sides.slots)
    body, health = face_off(lineup.sides, lineup.wings, params, dice, each), unharmed(figures(Armour, params), present)
    zero = jnp.zeros_like(body.boost)
    racks = {
        kind: missiles.racked(figures(Ordnance, params, f"{kind}_"), places) for kind, places in lineup.racks.items()
    }
    fight = Fight(body, health, zero.astype(jnp.int32), *guns.loaded(zero.shape, lineup.rings[""]), racks)
    if lineup.gimballed:
        fight = replace(fight, barrel=Vec3.full(zero.shape, x=1.0))
    if lineup.turrets:
        fight = replace(fight, turrets=turrets.manned(lineup.rings["turret_"], each))
    if lineup.all_systems:
        stock = flares.stocked(figures(Dispenser, params), each)
        fight = replace(fight, pips=power.evenly(zero.shape), lock=zero, flares=stock)
    if lineup.wings:
        command, nobody = wings.take_command(lineup.wings, health.alive), jnp.full(zero.shape, NOBODY, jnp.int32)
        held, (fielded, _) = zero + LONG_AGO, lineup.sides.sums(zero + health.alive)
        target = retarget(nobody, held, absent(Selector, zero), body, health.alive, command, lineup)
        fight = replace(fight, command=command, target=target, held=held, fielded=fielded, scored=zero)
    fight = look_about(fight, lineup)
    return replace(fight, log=logbook.blank(zero)) if lineup.logged else fight


def exchange(
    fight: F, controls: Controls, lineup: Lineup, params: Params, quarry: Quarry | None = None
) -> tuple[F, Array]:
    """One decision, and the points of fire that each ship took in it. Every ship does everything at once."""
    if fight.pips is not None:
        fight = replace(fight, pips=power.shift(fight.pips, controls.power))
    params = power.powered(params, fight.pips)
    fight = open_fire(fight, controls, lineup, params, quarry)
    fight, paths, rammed = manoeuvre(fight, controls.helm, lineup, params)
    fight, landed = fly_the_shots(fight, paths, lineup, params, quarry)
    fight, shot = take_the_hits(fight, landed, rammed, lineup, params)
    fight = write_the_log(follow_orders(fight, controls, lineup, quarry), controls.helm, lineup, params)
    return lay_the_sights(look_about(fight, lineup), lineup, params, quarry), shot


def open_fire(fight: F, controls: Controls, lineup: Lineup, params: Params, quarry: Quarry | None) -> F:
    body, gun, foes = fight.body, figures(Gun, params), lineup.sides.foes
    free = fight.health.alive & ~outside(body.position, figures(Arena, params))
    # Pips on the weapons make their clocks run faster, so moving them in mid-reload gains nothing.
    reloaded = jnp.asarray(SECONDS) if fight.pips is None else SECONDS * power.output(fight.pips.weapons, params)
    breech, filled = guns.pull_trigger(fight.breech, fight.rounds, free & (controls.gun.fire > 0), gun, reloaded)
    axes = body.attitude.axes()
    barrel = axes.forward if fight.barrel is None else axes.to_world(fight.barrel)
    fight = replace(fight, breech=breech, rounds=guns.launch(fight.rounds, filled, body, barrel, gun))
    if fight.log is not None:
        fight = replace(fight, log=replace(fight.log, rounds=fight.log.rounds + filled.sum(axis=0)))
    if fight.turrets is not None:
        mounts, theirs = figures(Mounts, params), figures(Gun, params, "turret_")
        firing = turrets.open_fire(fight.turrets, body, fight.health.alive, free, mounts, theirs, foes, reloaded)
        fight = replace(fight, turrets=firing)
    if fight.lock is None or fight.flares is None:
        return fight
    mark = jnp.asarray(1 - lineup.sides.own) if fight.target is None else fight.target
    mark, racks = mark if quarry is None else jnp.where(quarry.engaged, ON_THE_QUARRY, mark), {}
    for kind, rack in fight.racks.items():
        ordered = free & (fight.lock >= 1) & (getattr(controls, kind).fire > 0)
        racks[kind] = missiles.launch(
            rack, ordered, body, mark, figures(Ordnance, params, f"{kind}_"), foes, reloaded, quarry
        )
    thrown = flares.throw(fight.flares, controls.flare.throw > 0, figures(Dispenser, params), SECONDS)
    return replace(fight, racks=racks, flares=thrown)


def manoeuvre(fight: F, helm: Helm, lineup: Lineup, params: Params) -> tuple[F, Path, Array]:
    """Also returns the paths flown, and the points that collisions cost."""
    before, alive = fight.body, fight.health.alive
    wrecks_coast = replace(helm, drift=jnp.where(alive, helm.drift, 1.0))
    after = fly(before, wrecks_coast, lineup.formation, params, PILOT.ticks)
    paths = Path(before.position, (after.position - before.position) * (1 / SECONDS), params["radius"], alive)
    others = lineup.sides.everyone
    others = others if fight.near is None else others.only([*fight.near["foe"], *fight.near["friend"]])
    body, rammed, touched = ram(before, after, paths, others, params, SECONDS)
    return replace(fight, body=body, touches=fight.touches + touched), paths, rammed


def fly_the_shots(fight: F, paths: Path, lineup: Lineup, params: Params, quarry: Quarry | None) -> tuple[F, list[Hits]]:
    foes = exposed = lineup.sides.foes
    if fight.near is not None and fight.target is not None:
        exposed = foes.only([fight.target, *fight.near["foe"]])
    rounds, victim = guns.strike(fight.rounds, paths, exposed, SECONDS)
    fight, landed = replace(fight, rounds=rounds), [Hits(victim, params["gun_damage"])]
    if fight.log is not None:
        fight = replace(fight, log=replace(fight.log, hits=fight.log.hits + (victim != NOBODY).sum(axis=0)))
    if fight.turrets is not None:
        rounds, victim = guns.strike(fight.turrets.rounds, paths, exposed, SECONDS)
        fight = replace(fight, turrets=replace(fight.turrets, rounds=rounds))
        landed.append(Hits(jnp.concatenate(list(victim)), params["turret_gun_damage"]))
    if fight.flares is None:
        return fight, landed
    racks, flaws = {}, flares.flaw(fight.flares, figures(Dispenser, params))
    for kind, rack in fight.racks.items():
        ordnance = figures(Ordnance, params, f"{kind}_")
        racks[kind], victim = missiles.run_down(rack, paths, flaws, ordnance, foes, SECONDS, quarry)
        landed.append(Hits(victim, ordnance.damage))
    return replace(fight, racks=racks), landed


def take_the_hits(fight: F, landed: list[Hits], rammed: Array, lineup: Lineup, params: Params) -> tuple[F, Array]:
    armour, foes = figures(Armour, params), lineup.sides.foes
    shot = hits.taken(landed, foes) if fight.near is None else hits.scattered(landed)
    burnt = burn(fight.body.position, figures(Arena, params), armour, SECONDS)
    health = suffer(fight.health, armour, shot + rammed, burnt, SECONDS)
    if fight.scored is None:
        return replace(fight, health=health), shot
    # Only hull counts, since a shield that recharges could be shot for ever.
    holed = jnp.clip(shot - fight.health.shield, 0.0, fight.health.hull) / armour.hull
    earned = hits.credit(landed, fenced(jnp.divide)(holed, jnp.maximum(shot, 1e-6)), foes)
    return replace(fight, health=health, scored=fight.scored + earned), shot


def follow_orders(fight: F, controls: Controls, lineup: Lineup, quarry: Quarry | None) -> F:
    if fight.command is None or fight.target is None or fight.held is None or lineup.wings is None:
        return fight
    alive = fight.health.alive
    command = wings.pass_orders(fight.command, controls.wing, lineup.wings, alive)
    target = retarget(fight.target, fight.held, controls.sights, fight.body, alive, command, lineup)
    kept = (target == fight.target) & alive
    kept = kept if quarry is None else kept | quarry.engaged
    lock = None if fight.lock is None else jnp.where(kept, fight.lock, 0.0)
    return replace(fight, command=command, target=target, held=jnp.where(kept, fight.held + SECONDS, 0.0), lock=lock)


def look_about(fight: F, lineup: Lineup) -> F:
    if not lineup.neighbours:
        return fight
    sides = {"foe": lineup.sides.foes, "friend": lineup.sides.friends}
    position, alive = fight.body.position, fight.health.alive
    return replace(
        fight, near={name: others.closest(position, alive, lineup.neighbours) for name, others in sides.items()}
    )


def write_the_log(fight: F, helm: Helm, lineup: Lineup, params: Params) -> F:
    if fight.log is None:
        return fight
    body, alive = fight.body, fight.health.alive
    own = logbook.Glimpse(body.position, body.velocity, body.attitude.axes().forward)
    target = fenced(lineup.sides.foes.pick)(own, fight.target)
    engaged = alive if fight.target is None else alive & (fight.target != NOBODY)
    shield = condition(fight.health, figures(Armour, params)).shield
    return replace(fight, log=fenced(logbook.write)(fight.log, own, target, engaged, helm, shield, SECONDS))


def lay_the_sights(fight: F, lineup: Lineup, params: Params, quarry: Quarry | None) -> F:
    """The lock builds on the target, and a gimballed gun trains on its lead point."""
    body, axes = fight.body, fight.body.attitude.axes()
    position, velocity = lineup.sides.foes.pick((body.position, body.velocity), fight.target)
    offset = position - body.position
    if fight.target is not None:
        # With no target, or no pilot, the sights have nothing ahead of them.
        offset = select((fight.target != NOBODY) & fight.health.alive, offset, -axes.forward)
    if quarry is not None:
        offset = select(quarry.engaged, quarry.path.position + quarry.path.velocity * SECONDS - body.position, offset)
    if fight.lock is not None:
        fight = replace(fight, lock=locks.build(fight.lock, axes.forward, offset, figures(Seeker, params), SECONDS))
    if fight.barrel is not None:
        lead_point = axes.to_own(guns.lead(offset, velocity - body.velocity, params["round_speed"]))
        fight = replace(fight, barrel=gimbal.train(fight.barrel, lead_point, figures(Gimbal, params), SECONDS))
    return fight
