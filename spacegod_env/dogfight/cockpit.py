"""What a pilot sees and may do in a fight, and what the global state holds."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat
from spacegod_env.core.sides import NOBODY, Sides
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat
from spacegod_env.dogfight.arena import Arena, Bounds, bounds
from spacegod_env.dogfight.contacts import Blip, Contact, Odds, Trace, blip, contact, only_where, seen_from
from spacegod_env.dogfight.damage import Armour, Condition, condition
from spacegod_env.dogfight.fight import Controls, Fight
from spacegod_env.dogfight.flares import Dispenser, Flares, FlareStatus, flare_status
from spacegod_env.dogfight.gimbal import GimbalStatus
from spacegod_env.dogfight.guns import Gun, GunHeat, GunStatus, gun_status
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.locks import LockStatus
from spacegod_env.dogfight.missiles import Incoming, Ordnance, RackStatus, first_threat, incoming, rack_status
from spacegod_env.dogfight.power import Pips, powered
from spacegod_env.dogfight.targets import Sights
from spacegod_env.dogfight.turrets import TurretStatus
from spacegod_env.dogfight.wings import Vee, WingStatus, wing_status
from spacegod_env.flight.instruments import PILOT, Instruments, Track, instruments, track


@pytree
class Engagement:
    lock: Array = reading("progress of its lock", low=0)
    impact: Array = reading("time until a missile or torpedo strikes it; 1 if none will soon", "s", scale=5, low=0)


def seat(lineup: Lineup, contacts: int, **more: type) -> Seat:
    """`contacts` is how many of the nearest foes, and of the nearest friends, are seen besides the target."""
    seen = {"flight": Instruments, "health": Condition, "gun": GunStatus, "arena": Bounds, "target": Contact}
    controls = ["helm", "gun"]
    if lineup.all_systems:
        seen |= {"power": Pips, "lock": LockStatus, "flare": FlareStatus, "incoming": Incoming}
        seen |= dict.fromkeys(lineup.racks, RackStatus)
        controls += [*lineup.racks, "flare", "power"]
    if lineup.wings:
        seen |= {"sights": Sights, "wing": WingStatus, "odds": Odds}
        seen |= {f"{side}_{number + 1}": Blip for side in ("foe", "friend") for number in range(contacts)}
        controls += ["sights", "wing"]
    seen |= {"turret": TurretStatus} if lineup.turrets else {}
    seen |= {"gimbal": GimbalStatus} if lineup.gimballed else {}
    action = Layout.of(**{name: Controls.__annotations__[name] for name in controls})
    return Seat(PILOT, Layout.of(**seen, **more), action)


def overview(lineup: Lineup) -> Layout:
    stores = {"engaged": Engagement, "power": Pips, "flare": FlareStatus, **dict.fromkeys(lineup.racks, RackStatus)}
    return Layout.of(ship=Track, gun=GunHeat, health=Condition, **(stores if lineup.all_systems else {}))


def survey(fight: Fight, params: Params) -> dict[str, Any]:
    systems = _own_state(fight, params)
    if fight.lock is not None:
        systems["engaged"] = Engagement(fight.lock, first_threat(list(fight.racks.values()), fight.lock.shape).seconds)
    # Among wings, wrecks and empty slots would be only noise to a critic.
    return systems if fight.command is None else only_where(fight.health.alive, systems)


def _own_state(fight: Fight, params: Params) -> dict[str, Any]:
    systems = {
        "ship": track(fight.body),
        "gun": GunHeat(fight.breech.heat),
        "health": condition(fight.health, figures(Armour, params)),
        "power": fight.pips,
        "flare": fight.flares and flare_status(fight.flares, figures(Dispenser, params)),
    }
    return systems | {
        kind: rack_status(rack, figures(Ordnance, params, f"{kind}_")) for kind, rack in fight.racks.items()
    }


def observe(fight: Fight, lineup: Lineup, contacts: int, params: Params) -> dict[str, object]:
    body, gun, sides = fight.body, figures(Gun, params), lineup.sides
    axes, systems = fenced(Quat.axes)(body.attitude), _own_state(fight, params)
    health, spin = systems["health"], axes.to_world(body.spin)
    traces = Trace(body.position, body.velocity, axes.forward, spin, params["radius"], health.hull, health.shield)
    if fight.target is not None:
        traces = fenced(replace)(traces)
    systems |= {
        "flight": instruments(body, axes, lineup.formation, powered(params, fight.pips)),
        "gun": gun_status(fight.breech, gun),
        "arena": bounds(body.position, axes, figures(Arena, params)),
        "target": contact(seen_from(body, axes, sides.foes.pick(traces, fight.target)), gun.round_speed),
        "gimbal": fight.barrel and GimbalStatus(params["gimbal"], fight.barrel),
        "turret": fight.turrets and TurretStatus(jnp.round(params["turrets"])),
    }
    if fight.lock is not None and fight.flares is not None:
        systems["lock"] = _locks(fight.lock, fight.flares, fight.target, sides, params)
        systems["incoming"] = incoming(list(fight.racks.values()), body.position, axes)
    if lineup.wings and fight.command and not (fight.target is None or fight.held is None or fight.fielded is None):
        alive = fight.health.alive
        systems["target"] = only_where(fight.target != NOBODY, systems["target"])
        systems["wing"] = wing_status(fight.command, lineup.wings, alive, body, axes, figures(Vee, params))
        systems["sights"] = Sights(fight.held)
        systems["odds"] = _odds(alive, fight.target, fight.fielded, sides)
        for side, others in ("foe", sides.foes), ("friend", sides.friends):
            near = others.closest(body.position, alive, contacts) if fight.near is None else fight.near[side]
            for number, slot in enumerate(near, 1):
                systems[f"{side}_{number}"] = blip(traces, axes, others.pick(traces, slot), slot != NOBODY)
    return systems


def _locks(lock: Array, flares: Flares, target: Array | None, sides: Sides, params: Params) -> LockStatus:
    decoy = sides.foes.pick(flare_status(flares, figures(Dispenser, params)).burning, target)
    if target is None:
        return LockStatus(lock, decoy, sides.foes.pick(lock, None))
    on_us = sides.foes.total(lambda foe: jnp.where(foe[0] == sides.own, foe[1], 0.0), (target, lock), jnp.maximum)
    return LockStatus(lock, decoy * (target != NOBODY), on_us)


def _odds(alive: Array, target: Array, fielded: Array, sides: Sides) -> Odds:
    ours, theirs = sides.sums(alive.astype(jnp.float32))
    hunted = jnp.where(alive, target, NOBODY)
    hunters = fenced(sides.foes.total)(lambda foe: foe == sides.own, hunted)
    sharing = (sides.foes.pick(hunters, target) - alive) * (target != NOBODY)
    return Odds(ours / fielded, ours / jnp.maximum(ours + theirs, 1.0), sharing, hunters)
