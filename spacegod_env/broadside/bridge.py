"""What a captain sees and may do, and what the global state holds."""

from functools import reduce
from math import cos, radians, sin
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import bracing, damage_control, hardpoints, helm, ordnance, parties, plot, shields
from spacegod_env.broadside.air import cockpits
from spacegod_env.broadside.air.state import AirStatus
from spacegod_env.broadside.designs import POLES
from spacegod_env.broadside.fleets import CAPTAIN, Fleets
from spacegod_env.broadside.marks import WATCHED
from spacegod_env.broadside.plot import Bounds, FleetStatus, Quarry, Sighting, Threat
from spacegod_env.broadside.shields import Emitters, Patches
from spacegod_env.broadside.sights import bears
from spacegod_env.broadside.state import Battle, Orders, demanded, hull_share
from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Quat, Vec3
from spacegod_env.dogfight.contacts import only_where
from spacegod_env.flight.instruments import instruments

SLANT = radians(40)  # off the beam
SIDES = "starboard", "port", "keel", "dorsal"
# The ways in which a hull can lie to its mark: each is the direction to the mark, in the hull's own frame.
ASPECTS = {"bow": POLES["bow"], "stern": POLES["stern"]} | {
    f"{side}{name}": (sin(slant), cos(slant) * POLES[side][1], cos(slant) * POLES[side][2])
    for side in SIDES
    for name, slant in (("_bow", SLANT), ("", 0.0), ("_quarter", -SLANT))
}
OUT_OF_REACH = 0.15  # of a gun's firepower that counts while the mark is beyond it


@pytree
class Bearing:
    """In the order of ASPECTS."""

    bow: Array = reading("share of its firepower that would bear on a mark dead ahead", low=0)
    stern: Array = reading("the same, dead astern", low=0)
    starboard_bow: Array = reading("to starboard, 40° ahead of the beam", low=0)
    starboard: Array = reading("to starboard, on the beam", low=0)
    starboard_quarter: Array = reading("to starboard, 40° abaft the beam", low=0)
    port_bow: Array = reading("to port, 40° ahead of the beam", low=0)
    port: Array = reading("to port, on the beam", low=0)
    port_quarter: Array = reading("to port, 40° abaft the beam", low=0)
    keel_bow: Array = reading("below, 40° ahead of the beam", low=0)
    keel: Array = reading("below, on the beam", low=0)
    keel_quarter: Array = reading("below, 40° abaft the beam", low=0)
    dorsal_bow: Array = reading("above, 40° ahead of the beam", low=0)
    dorsal: Array = reading("above, on the beam", low=0)
    dorsal_quarter: Array = reading("above, 40° abaft the beam", low=0)


@pytree
class Way:
    velocity: Vec3 = reading("own velocity", "m/s", scale=300, low=-10, high=10)
    spin: Vec3 = reading("rates of roll, pitch and yaw", "rad/s", scale=0.5, low=-4, high=4)
    top_speed: Array = reading("speed at Full, with the engines that are left", "m/s", scale=300, low=0, high=4)
    turn_rate: Array = reading("rate of the bow under full helm, at this speed", "rad/s", scale=0.5, low=0, high=4)
    boost: Array = reading("share of the charge for Flank that is left", low=0)


@pytree
class Build:
    length: Array = reading("its length", "m", scale=2000, low=0, high=10)
    fighting_range: Array = reading("the range at which its class fights", "m", scale=20_000, low=0, high=5)
    spinal_reach: Array = reading(
        "that of its shortest spinal gun that stands, or 0", "m", scale=20_000, low=0, high=12
    )
    alpha_strike: Array = reading("1 for a class that fights by the alpha strike", low=0)
    merchant: Array = reading("1 for a hull that has no place in a fight", low=0)


@pytree
class Soundness:
    hull: Array = reading("share of hull left", low=0)
    guns: Array = reading("share of its guns' firepower that stands", low=0)
    emitters: Array = reading("output of its shield emitters, beside six stock ones", low=0, high=1.5)
    engines: Array = reading("output of its engines, beside stock ones", low=0, high=1.5)
    radiators: Array = reading("share of its radiators that stand; 0 on a hull with no heat to manage", low=0)
    heat: Array = reading("the crew throttles from 0.6, and the sinks are full at 1", low=0, high=1.5)
    teams: Array = reading("damage control teams", scale=8, low=0)
    braced: Array = reading("how long its brace still lasts", "s", scale=3, low=0)
    lockout: Array = reading("time until it can brace again", "s", scale=12, low=0)


@pytree
class Readiness:
    heavy: Array = reading("heavy guns that bear on the mark and reach it", scale=4, low=0, high=4)
    heavy_reload: Array = reading("time until all of those are loaded", "s", scale=12, low=0, high=10)
    light: Array = reading("light guns that do", scale=4, low=0, high=4)
    volley: Array = reading("how long a volley has been building", "s", scale=12, low=0, high=2)
    loaded: Array = reading("share of the launchers with rounds left that are loaded", low=0)
    rounds: Array = reading("missiles and torpedoes left", scale=40, low=0, high=10)
    launch_reach: Array = reading("that of its shortest launcher with rounds left", "m", scale=20_000, low=0, high=5)


@pytree
class Hail:
    demanded: Array = reading("1 while a raider demands this ship's cargo", low=0)
    temperament: Array = reading("how long its crew fights on", low=0, high=4)


@pytree
class Position:
    """A hull in the global state."""

    position: Vec3 = reading("position, world frame", "m", scale=20_000, low=-100, high=100)
    velocity: Vec3 = reading("velocity, world frame", "m/s", scale=300, low=-30, high=30)
    bow: Vec3 = reading("where it points, world frame")
    hull: Array = reading("share of hull left", low=0)
    shield: Array = reading("its six fields together, beside stock ones", low=0, high=1.5)
    firepower: Array = reading("that of its guns which stand", "points/s", scale=200, low=0, high=10)


OVERVIEW = Layout.of(ship=Position)


def seat(fleets: Fleets) -> Seat:
    seen = {"way": Way, "build": Build, "ship": Soundness, "field": Patches, "guns": Readiness, "bearing": Bearing}
    seen |= {"threat": Threat, "bounds": Bounds, "mark": Sighting, "quarry": Quarry}
    controls = ["helm", "guns", "crew", "repair"]
    if not fleets.single:
        seen |= {"fleet": FleetStatus} | {
            f"{side}_{n + 1}": Sighting for side in ("foe", "friend") for n in range(WATCHED)
        }
        controls += ["mark", *["fleet"] * fleets.signals]
    if fleets.convoy:
        seen, controls = seen | {"hail": Hail}, [*controls, "hail"]
    if fleets.boarding:
        seen, controls = seen | {"boarders": parties.Boarders}, [*controls, "boarders"]
    if fleets.air is not None:
        seen, controls = seen | {"air": AirStatus}, [*controls, "hangar"]
    controls += ["gunner"] * fleets.gunners
    return Seat(CAPTAIN, Layout.of(**seen), Layout.of(**{name: Orders.__annotations__[name] for name in controls}))


def survey(battle: Battle, fleets: Fleets, params: Params) -> dict[str, Any]:
    body, shield = battle.body, shields.shares(battle.fields, figures(Emitters, params)).mean(axis=0)
    bow, firepower = body.attitude.axes().forward, _firepower(battle, fleets, params)
    return {
        "ship": only_where(
            battle.in_action, Position(body.position, body.velocity, bow, hull_share(battle, params), shield, firepower)
        )
    }


def observe(battle: Battle, fleets: Fleets, params: Params) -> dict[str, Any]:
    axes, firepower = fenced(Quat.axes)(battle.body.attitude), fenced(_firepower)(battle, fleets, params)
    fields, mark = (
        shields.shares(battle.fields, figures(Emitters, params)),
        fenced(plot.sighting)(battle.mark, battle, axes, params),
    )
    soundness = _soundness(battle, fleets, params)
    within_reach = mark.distance <= fleets.guns["range"] * params["gun_range"]
    systems = {
        "way": _way(battle, axes, soundness.engines, fleets, params),
        "build": _build(battle, fleets, params),
        "ship": soundness,
        "field": Patches(*fields),
        "guns": _readiness(battle, bears(fleets.guns, mark.direction) & within_reach, fleets),
        "bearing": _bearing(battle, within_reach, fleets),
        "threat": plot.threat(battle, axes, firepower, fleets, params),
        "bounds": plot.bounds(battle.body.position, axes, params),
        "mark": mark,
        "quarry": plot.quarry(battle, axes, fields, firepower, fleets, params),
    }
    if fleets.convoy:
        systems["hail"] = Hail(demanded(battle, fleets, params), params["temperament"] * params["morale"])
    if fleets.boarding:
        systems["boarders"] = parties.status(battle, fleets, params)
    if battle.air is not None:
        systems["air"] = cockpits.from_the_bridge(battle, battle.air, axes)
    return systems | plot.the_fleet(battle, axes, fleets, params)


def _firepower(battle: Battle, fleets: Fleets, params: Params) -> Array:
    return hardpoints.working(battle.hardpoints, fleets, "gun", "firepower") * params["gun_damage"] * params["gun_rate"]


def _way(battle: Battle, axes: Axes, engines: Array, fleets: Fleets, params: Params) -> Way:
    flight = instruments(battle.body, axes, fleets.formation, helm.driven(params, engines))
    return Way(flight.velocity, flight.spin, flight.top_speed * (engines > 0), flight.turn_rate, flight.boost)


def _shortest(reach: np.ndarray, counted: Array) -> Array:
    least = reduce(jnp.minimum, jnp.where(counted, reach, jnp.inf))
    return jnp.where(least < jnp.inf, least, 0.0)


def _build(battle: Battle, fleets: Fleets, params: Params) -> Build:
    zero, spinal = jnp.zeros_like(battle.hull), fleets.guns.of(lambda socket: socket.type == "spinal")
    standing = hardpoints.standing(battle.hardpoints, fleets, "gun")
    return Build(
        length=params["length"],
        fighting_range=fleets.each(lambda design: design.row["fighting_range"]) * params["gun_range"],
        spinal_reach=_shortest(fleets.guns["range"], standing & spinal) * params["gun_range"] if spinal.any() else zero,
        alpha_strike=zero + fleets.each(lambda design: design.stance == "alpha_strike"),
        merchant=zero + fleets.each(lambda design: design.merchant),
    )


def _shares_of_firepower(fleets: Fleets) -> np.ndarray:
    return np.asarray(fleets.guns["firepower"] / fleets.guns["firepower"].sum(axis=0).clip(1e-6))


def _soundness(battle: Battle, fleets: Fleets, params: Params) -> Soundness:
    mounts, zero = battle.hardpoints, jnp.zeros_like(battle.hull)
    return Soundness(
        hull=hull_share(battle, params),
        guns=jnp.asarray(sum(jnp.where(hardpoints.standing(mounts, fleets, "gun"), _shares_of_firepower(fleets), 0.0))),
        emitters=hardpoints.share_left(mounts, fleets, "emitter"),
        engines=fenced(hardpoints.share_left)(mounts, fleets, "engine"),
        radiators=hardpoints.share_left(mounts, fleets, "radiator") if fleets.hot else zero,
        heat=zero if battle.heat is None else battle.heat,
        teams=damage_control.teams(battle.crew),
        braced=bracing.time_left(battle.since_brace),
        lockout=bracing.lockout(battle.since_brace),
    )


def _readiness(battle: Battle, laid: Array, fleets: Fleets) -> Readiness:
    laid = fenced(jnp.logical_and)(laid, hardpoints.standing(battle.hardpoints, fleets, "gun"))
    heavy, launchers, warheads = laid & fleets.guns["heavy"], battle.launchers, fleets.launchers["party"] == 0
    armed = hardpoints.standing(battle.hardpoints, fleets, "launcher") & (launchers.rounds > 0) & warheads

    def count(rows: Array) -> Array:
        return jnp.asarray(sum(rows.astype(jnp.float32)))

    return Readiness(
        heavy=count(heavy),
        heavy_reload=reduce(jnp.maximum, jnp.where(heavy, battle.guns.reloading, 0.0)),
        light=count(laid & ~fleets.guns["heavy"]),
        volley=battle.guns.laid,
        loaded=count(armed & ordnance.ready(launchers)) / jnp.maximum(count(armed), 1.0),
        rounds=count(armed * launchers.rounds),
        launch_reach=_shortest(fleets.launchers["range"], armed),
    )


def _bearing(battle: Battle, within_reach: Array, fleets: Fleets) -> Bearing:
    standing, shares = hardpoints.standing(battle.hardpoints, fleets, "gun"), _shares_of_firepower(fleets)
    counted = fenced(lambda: jnp.where(standing, jnp.where(within_reach, shares, OUT_OF_REACH * shares), 0.0))()
    held = np.stack([bears(fleets.guns, Vec3(*map(np.float32, aspect))) for aspect in ASPECTS.values()], axis=1)  # type: ignore[arg-type]
    return Bearing(*reduce(jnp.add, map(jnp.multiply, counted, held.astype(np.float32))))
