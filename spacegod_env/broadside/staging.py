"""A battle as a viewer is shown it: every hull and craft, whichever of its roles the task's seats have.

`roles` names those in the order of a frame's seats. Hulls move a second at a time, so among craft they are shown where
the craft find them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Literal, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import bracing, fates, hardpoints, point_defence, shields
from spacegod_env.broadside.air import sortie, weak_points
from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.air.state import ABOARD, ABSENT, craft_params
from spacegod_env.broadside.designs import Design, Socket
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.parts import Part
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.state import Battle, hull_share
from spacegod_env.core import frames
from spacegod_env.core.cast import Gun, Model
from spacegod_env.core.frames import Fortunes, Gunfire, Landmark, Ships, Shots, Stage, sphere
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import INSTANT, LONG_AGO
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight import staging as dogfight
from spacegod_env.dogfight.guns import lead
from spacegod_env.flight.models import model_of
from spacegod_env.flight.roster import ship_class

T = TypeVar("T")
Seats = tuple[Ships, Fortunes, Landmark]  # those of one role; the last is each one's weak point

FORTUNES = {fates.IN_ACTION: frames.IN_ACTION, fates.ABSENT: frames.AWAY, fates.ESCAPED: frames.AWAY}
FORTUNES |= dict.fromkeys((fates.RANSOMED, fates.SURRENDERED, fates.FREED), frames.STRUCK)
FORTUNES |= dict.fromkeys((fates.BOARDED, fates.STRIPPED), frames.TAKEN)
APART = 60.0  # m between the rounds of a salvo, which the rules fly as one
BEAM = 1e8  # m/s from which a shot is there at once


def models(fleets: Fleets, roles: Sequence[str]) -> list[Model]:
    craft = () if fleets.air is None else fleets.air.lineup.blue + fleets.air.lineup.red
    by_role = {
        "captain": list(map(_model, fleets.designs)),
        "pilot": [model_of(ship_class(name)) for name in craft],
        "admiral": [_model(fleets.blue[0]), _model(fleets.red[0])],
    }
    return [model for role in roles for model in by_role[role]]


@cache
def _model(design: Design) -> Model:
    guns = tuple(map(_gun, design.hardpoints.get("gun", [])))
    looks = design.row.get("looks", "platform" if design.fort else None)
    return model_of(design.hull, looks).model_copy(update={"name": design.name, "guns": guns})


def _gun(socket: Socket) -> Gun:
    part = socket.part
    return Gun(
        name=f"{socket.name} {part.name}",
        looks=_looks(part),
        place=socket.place,
        axis=socket.axis,
        cone=min(socket.cone, part.cone),
        damage=part.damage,
        reach=part.range,
        speed=part.speed,
    )


def _looks(part: Part) -> Literal["laser", "phaser", "lance", "slug", "plasma"]:
    if part.speed < BEAM:
        return "plasma" if part.bleed < 1 else "slug"
    return "lance" if part.draw else "phaser" if part.sweep_range else "laser"


def _round_of(part: Part) -> str:
    """The kind of shot that a launcher fires."""
    if part.party:
        return "shuttle" if part.docks else "breacher" if part.mount == "bay" else "boarding_pod"
    return "ship_missile" if part.salvo > 1 else "ship_torpedo"


def stage(battle: Battle, fleets: Fleets, roles: Sequence[str], params: Params) -> Stage:
    counts = {"captain": fleets.sides.slots, "pilot": 0 if fleets.air is None else fleets.air.sides.slots, "admiral": 2}
    first = dict(zip(roles, accumulate((counts[role] for role in roles), initial=0), strict=False))
    behind = jnp.zeros_like(battle.hull[0]) if battle.air is None else battle.air.behind
    seats = {"captain": _hulls(battle, fleets, first["captain"], behind, params)}
    shots = _salvos(battle, fleets, first["captain"], behind)
    if fleets.air is not None:
        seats["pilot"], own = _craft(battle, fleets.air, first, params)
        shots |= own
    if "admiral" in roles:
        seats["admiral"] = _admirals(battle, fleets, seats["captain"])
    ships, fortunes, weak_point = jax.tree.map(lambda *each: jnp.concatenate(each), *(seats[role] for role in roles))
    landmarks = {"field": sphere(Vec3.full(ships.hull.shape), params["field_radius"]), "weak_point": weak_point}
    return Stage(ships, shots, landmarks, fortunes=fortunes, gunfire=_gunfire(battle, fleets, first["captain"], behind))


def _seat_of(slot: Array, first: int) -> Array:
    return jnp.where(slot < 0, NOBODY, slot + first)


def _number(value: int, like: Array) -> Array:
    return jnp.full(like.shape[-1:], value, jnp.int32)


def _hulls(battle: Battle, fleets: Fleets, first: int, behind: Array, params: Params) -> Seats:
    body, zero, afloat = battle.body, jnp.zeros_like(battle.hull), battle.in_action
    if battle.air is not None:
        position, attitude = sortie.poses_now(battle, battle.air)
        velocity, spin = select(behind > INSTANT, (battle.air.track, battle.air.swing), (body.velocity, body.spin))
        body = replace(body, position=position, velocity=velocity, attitude=attitude, spin=spin)
    field = shields.shares(battle.fields, figures(Emitters, params)).mean(axis=0)
    to_mark = (from_slot(body.position, battle.mark) - body.position) * (battle.mark != NOBODY)
    hull, mark = hull_share(battle, params) * afloat, _seat_of(battle.mark, first)
    state = np.array([FORTUNES.get(fate, frames.WRECKED) for fate in range(len(fates.FATES))], np.int32)
    own = jnp.broadcast_to(fleets.sides.own + first, mark.shape)
    since = jnp.where(battle.pods.count > 0, battle.pods.adrift - behind, 0.0)
    return (
        Ships(body.position, body.velocity, body.attitude, hull, field, mark, to_mark, body.spin),
        Fortunes(jnp.asarray(state)[battle.fate], since, battle.pods.count, own),
        sphere(body.position, zero),
    )


def _admirals(battle: Battle, fleets: Fleets, hulls: Seats) -> Seats:
    """An admiral has no ship of its own. It is aboard its flagship, or else the first that it has in action."""
    assert battle.line is not None
    senior = jnp.stack([rows.start + battle.in_action[rows].argmax(axis=0) for rows in fleets.sides.rows])
    flagship = battle.line.flagship[np.array([0, -1])]
    ships, fortunes, weak_point = from_slot(hulls, jnp.where(flagship == NOBODY, senior, flagship))
    none = jnp.zeros_like(ships.hull)
    absent = replace(fortunes, state=jnp.full_like(fortunes.state, frames.AWAY), pods=none)
    return replace(ships, hull=none), absent, weak_point


def _craft(
    battle: Battle, groups: AirGroups, first: Mapping[str, int], params: Params
) -> tuple[Seats, dict[str, Shots]]:
    air, own = battle.aloft, craft_params(params)
    fight, body = dogfight.stage(air.fight, groups.sides, own), air.fight.body
    hull = from_slot(sortie.hulls_now(battle, air, params), air.quarry)
    engaged, (place, velocity) = sortie.on_a_run(air, hull, groups), sortie.aim_point(battle, air, hull)
    on_the_run = (
        air.quarry + first["captain"],
        lead(place - body.position, velocity - body.velocity, own["round_speed"]),
    )
    target, ahead = select(engaged, on_the_run, (_seat_of(fight.ships.target, first["pilot"]), fight.ships.lead))
    mouth = jnp.maximum(weak_points.MOUTH * hull.half_beam, weak_points.LEAST_MOUTH) * engaged
    opening = hull.axes.to_world(weak_points.figure(air.weak_point, "opening"))
    stowed, zero = (air.berth == ABOARD) | (air.berth == ABSENT), jnp.zeros_like(mouth)
    state = jnp.where(stowed, frames.AWAY, jnp.where(air.fight.health.alive, frames.IN_ACTION, frames.WRECKED))
    in_a_hangar = (air.berth == ABOARD) & (air.home != NOBODY)
    aboard = jnp.where(in_a_hangar, air.home + first["captain"], groups.sides.own + first["pilot"])
    seats = (
        replace(fight.ships, target=target, lead=ahead, spin=body.spin),
        Fortunes(state.astype(jnp.int32), zero, zero, aboard),
        Landmark(place, opening, mouth),
    )
    return seats, {kind: replace(each, first=_number(first["pilot"], zero)) for kind, each in fight.shots.items()}


def _gunfire(battle: Battle, fleets: Fleets, first: int, behind: Array) -> Gunfire:
    guns, manned = battle.guns, battle.in_action & ~bracing.braced(battle.since_brace)
    screen = point_defence.own_screen(battle.hardpoints, jnp.zeros_like(manned), jnp.ones_like(battle.hull), fleets)
    return Gunfire(
        first=_number(first, behind),
        age=SECONDS - behind,
        target=jnp.where(guns.fired, guns.target + first, NOBODY),
        hit=guns.blow > 0,
        wide=(guns.reloading < SECONDS) & (fleets.guns["sweep_range"] > 0),
        reloading=jnp.where(hardpoints.standing(battle.hardpoints, fleets, "gun"), guns.reloading, -1.0),
        defence=screen.reach * manned,
    )


def _salvos(battle: Battle, fleets: Fleets, first: int, behind: Array) -> dict[str, Shots]:
    """Each round of every salvo, by kind."""
    salvos, launchers = battle.launchers.salvos, fleets.launchers
    count, to_go = salvos.count + salvos.arrived, jnp.where(salvos.arrived > 0, salvos.to_go + behind, LONG_AGO)
    position, aside = salvos.position - salvos.velocity * behind, salvos.velocity.cross(Vec3.full((), z=1.0)).unit()
    fresh = battle.launchers.fired & ((behind < INSTANT) | (behind > SECONDS - 1.5 * sortie.DECISION))
    shots = {}
    for kind in sorted({_round_of(each.part) for design in fleets.designs for each in _launchers(design)}):
        fires = launchers.of(lambda socket, kind=kind: _round_of(socket.part) == kind) & launchers.fitted  # type: ignore[misc]
        rows, most = np.flatnonzero(fires.any(axis=(1, 2))), int(launchers["salvo"][fires].max())
        rounds = [
            Shots(
                position + aside * (APART * (number - (most - 1) / 2)),
                salvos.velocity,
                flying=fires & (count > number) & (to_go > 0),
                fresh=fires & (count > number) & fresh,
                to_go=jnp.where(fires & (count > number), to_go, LONG_AGO),
            )
            for number in range(most)
        ]
        shots[kind] = replace(_joined(rounds, rows), first=_number(first, behind))
    return shots


def _launchers(design: Design) -> list[Socket]:
    return design.hardpoints.get("launcher", [])


def _joined(trees: Sequence[T], rows: np.ndarray) -> T:
    joined: T = jax.tree.map(lambda *each: jnp.concatenate([part[rows] for part in each]), *trees)
    return joined
