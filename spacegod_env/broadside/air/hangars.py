"""Launch and recovery, and what becomes of the craft whose carrier is lost."""

from dataclasses import replace
from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.air.groups import PLACEHOLDER, RECON_PAIR, SQUADRON, AirGroups
from spacegod_env.broadside.air.state import ABOARD, ABSENT, FLYING, LOST, Air, Hulls
from spacegod_env.broadside.fates import ESCAPED
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.state import Battle
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.sides import NOBODY, column, from_slot, to_slot
from spacegod_env.core.stages import only_if
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.damage import Armour, unharmed
from spacegod_env.dogfight.fight import Fight
from spacegod_env.dogfight.wings import Vee, place_in_vee
from spacegod_env.flight.state import Body

LAUNCH_INTERVAL, TURNAROUND = 3.0, 45.0  # s between squadrons, and to mend and rearm one
OVER_THE_DECK, TRAPPED = 400.0, 500.0  # m above its plating, and the distance from there at which a craft lands
CATAPULT = 0.6  # share of its top speed
ENDS = ("recovered", "put in", "ejected", "shot down")


def first_berths(groups: AirGroups, in_action: Array) -> tuple[Array, Array, Array]:
    """Each craft's berth, its home and its wait. A carrier that is absent brings none."""
    home = jnp.broadcast_to(groups.each(lambda squadron: squadron.home), (groups.sides.slots, in_action.shape[-1]))
    carried = jnp.where(from_slot(in_action, home), ABOARD, ABSENT)
    berth = jnp.where(home == NOBODY, np.where(groups.each(PLACEHOLDER.__eq__), ABSENT, FLYING), carried)
    wait = jnp.zeros(home.shape, jnp.float32) + groups.each(lambda squadron: squadron.turn) * np.float32(
        LAUNCH_INTERVAL
    )
    return berth.astype(jnp.int32), home, wait


def deck(home: Hulls) -> Vec3:
    return home.position - home.axes.down * (home.half_beam + OVER_THE_DECK)


def tend(
    air: Air, hulls: Hulls, battle: Battle, recalled: Array, fleets: Fleets, groups: AirGroups, params: Params
) -> Air:
    """One second in the hangars. `recalled` is the ships', and `params` are the craft's."""
    fight, home = air.fight, from_slot(hulls, air.home)
    housed = (air.home != NOBODY) & home.in_action
    carried_off = (air.berth == ABOARD) & from_slot(battle.fate == ESCAPED, air.home)
    gone = jnp.where(air.berth == FLYING, ~fight.health.alive, (air.berth == ABOARD) & ~housed & ~carried_off)
    berth, called = jnp.where(gone, LOST, air.berth), housed & from_slot(recalled, air.home)
    returning = (berth == FLYING) & housed & (called | _spent(fight, groups))
    lands = returning & ((deck(home) - fight.body.position).length() < TRAPPED)
    launches = (berth == ABOARD) & (air.wait <= 0) & housed & ~called

    def launch(fight: Fight) -> Fight:
        return select(launches, _on_the_catapult(fight, home, from_slot(battle.body, air.home), groups, params), fight)

    fight = only_if(launches.any(), launch, fight)
    air = replace(
        air,
        fight=replace(fight, health=replace(fight.health, hull=jnp.where(lands, 0.0, fight.health.hull))),
        berth=jnp.where(lands, ABOARD, jnp.where(launches, FLYING, berth)),
        home=jnp.where(housed | carried_off, air.home, NOBODY),
        wait=jnp.where(lands, TURNAROUND, jnp.maximum(air.wait - SECONDS, 0.0)),
        returning=returning & ~lands,
    )
    stranded = (air.berth == FLYING) & (air.home == NOBODY)
    return replace(
        air,
        home=only_if(stranded.any(), lambda home: rehome(home, air.berth, hulls.in_action, fleets, groups), air.home),
    )


def _spent(fight: Fight, groups: AirGroups) -> Array:
    """A bomber squadron goes home once its last torpedo has run."""
    if "torpedo" not in fight.racks or groups.lineup.wings is None:
        return jnp.zeros_like(fight.health.alive)
    rack = fight.racks["torpedo"]
    armed = fight.health.alive & ((rack.left > 0) | (rack.missiles.life > 0).any(axis=0))
    return jnp.logical_and(groups.are("bomber"), ~reduce(jnp.logical_or, armed[groups.lineup.wings.members]))


def _on_the_catapult(fight: Fight, home: Hulls, carrier: Body, groups: AirGroups, params: Params) -> Fight:
    assert groups.lineup.wings is not None
    assert fight.flares is not None
    rank = (groups.sides.own - column(groups.lineup.wings.members[0])).astype(np.float32)
    tier = groups.each(lambda squadron: squadron.turn) * params["wing_spacing"]
    position = deck(home) - home.axes.down * tier + place_in_vee(jnp.asarray(rank), home.axes, figures(Vee, params))
    velocity, zero = carrier.velocity + home.axes.forward * (CATAPULT * params["top_speed"]), jnp.zeros_like(tier)
    racks = {
        kind: replace(rack, left=jnp.round(params[f"{kind}_count"]).astype(jnp.int32), reloading=zero)
        for kind, rack in fight.racks.items()
    }
    return replace(
        fight,
        body=Body(position, velocity, carrier.attitude, Vec3.full(zero.shape), boost=zero + 1),
        health=unharmed(figures(Armour, params), None),
        racks=racks,
        flares=replace(fight.flares, left=jnp.round(params["flare_count"])),
    )


def rehome(home: Array, berth: Array, in_action: Array, fleets: Fleets, groups: AirGroups) -> Array:
    """Stranded craft take the room that other carriers have, and the rest a fort, if their side holds one."""
    ships, living = fleets.sides, (berth == ABOARD) | (berth == FLYING)
    hangars = fleets.each(lambda design: design.squadrons * SQUADRON + RECON_PAIR * bool(design.squadrons))
    berthed = to_slot((living & (home != NOBODY)).astype(jnp.float32), home, ships.slots)
    room = jnp.maximum(hangars - berthed, 0.0) * in_action  # a fort shelters craft, and has no hangars
    stranded, forts, found = living & (home == NOBODY), in_action & fleets.each(lambda design: design.fort), []
    for craft, hulls in zip(groups.sides.rows, ships.rows, strict=True):
        queue, berths = jnp.cumsum(stranded[craft], axis=0), jnp.cumsum(room[hulls], axis=0)
        fort = jnp.where(forts[hulls].any(axis=0), hulls.start + forts[hulls].argmax(axis=0), NOBODY)
        found.append(jnp.where(queue <= berths[-1], hulls.start + (berths[:, None] < queue).sum(axis=0), fort))
    return jnp.where(stranded, jnp.concatenate(found), home).astype(jnp.int32)


def ends(air: Air, port: Array) -> dict[str, Array]:
    """What would become of each craft if the fight ended now. `port` is whether its side has one at this world."""
    flying = (air.berth == FLYING) & air.fight.health.alive
    stranded = flying & (air.home == NOBODY)
    lost = (air.berth == LOST) | ((air.berth == FLYING) & ~flying)
    return dict(
        zip(ENDS, ((air.berth == ABOARD) | (flying & ~stranded), stranded & port, stranded & ~port, lost), strict=True)
    )
