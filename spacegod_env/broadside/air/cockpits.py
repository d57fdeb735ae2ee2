"""What a pilot sees in a battle: the dogfight's own fields, with a capital or a carrier in the place of a craft."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp

from spacegod_env.broadside import shields
from spacegod_env.broadside.air import hangars, recon, weak_points
from spacegod_env.broadside.air.groups import CONTACTS, AirGroups
from spacegod_env.broadside.air.sortie import aim_point, gap_to, hulls_now, on_a_run
from spacegod_env.broadside.air.state import ABOARD, FLYING, Air, AirStatus, craft_params
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.state import Battle, hull_share
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import Seat
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Quat, Vec3
from spacegod_env.dogfight import cockpit
from spacegod_env.dogfight.contacts import Trace, contact, only_where, seen_from
from spacegod_env.dogfight.runs import RunStatus, WeakPointButton

FURTHEST_STATION = 9000.0  # m; the reading is bounded, and its direction must survive that
RAID = 6000.0  # m


def seat(groups: AirGroups) -> Seat:
    plain = cockpit.seat(groups.lineup, CONTACTS, run=RunStatus)
    return replace(plain, action=Layout((*plain.action.systems, ("weak_point", WeakPointButton))))


def observe(battle: Battle, air: Air, groups: AirGroups, params: Params) -> dict[str, Any]:
    own, body, hulls = craft_params(params), air.fight.body, hulls_now(battle, air, params)
    systems: dict[str, Any] = cockpit.observe(air.fight, groups.lineup, CONTACTS, own)
    axes, hull = fenced(Quat.axes)(body.attitude), fenced(from_slot)(hulls, air.quarry)
    engaged, (position, velocity) = on_a_run(air, hull, groups), fenced(aim_point)(battle, air, hull)
    fields = shields.shares(battle.fields, figures(Emitters, params))
    patch = shields.patch_at(weak_points.figure(air.weak_point, "place"))
    field = shields.of_patch(fields, patch, air.quarry)
    still, mouth = Vec3.full(field.shape), jnp.maximum(weak_points.MOUTH * hull.half_beam, weak_points.LEAST_MOUTH)
    trace = Trace(position, velocity, still, still, mouth, from_slot(hull_share(battle, params), air.quarry), field)
    target = contact(seen_from(body, axes, trace), own["round_speed"])
    opening = axes.to_own(hull.axes.to_world(weak_points.figure(air.weak_point, "opening")))
    gap, out = fenced(gap_to)(body.position, from_slot(hulls, air.gauntlet))
    run = RunStatus(
        engaged=engaged,
        reactor=air.weak_point == weak_points.REACTOR,
        engines=air.weak_point == weak_points.ENGINES,
        opening=opening,
        abeam=axes.to_own(hull.axes.right),
        open=-opening.dot(target.direction),
        gap=gap,
        away=axes.to_own(out),
        flak=air.flak,
        painted=from_slot(air.painted, air.quarry),
    )
    # A craft that is called home, or posted off a capital, forms up on that place as it would on a lead.
    home, posted = from_slot(hulls, air.home), air.returning | (groups.are("recon") & (air.quarry != NOBODY))
    station, pace = select(air.returning, (hangars.deck(home), home.velocity), recon.post(body.position, hull))
    no = jnp.zeros_like(posted)
    offset = axes.to_own((station - body.position).at_most(FURTHEST_STATION))
    wing = replace(
        systems["wing"], leads=no, attack=no, cover=no, form_up=~no, station=offset, lead_velocity=axes.to_own(pace)
    )
    return systems | {
        "target": select(engaged, target, only_where(~posted & ~groups.are("bomber"), systems["target"])),
        "lock": replace(systems["lock"], decoy=systems["lock"].decoy * ~engaged),
        "wing": select(posted, wing, systems["wing"]),
        "run": only_where(engaged, run),
    }


def raiders(battle: Battle, air: Air) -> tuple[Any, Vec3]:
    """For each ship, the hostile craft that are near it, and the sum of the directions to them."""
    ships, offset = len(battle.hull), air.fight.body.position - from_slot(battle.body.position, air.gauntlet)
    near = air.fight.health.alive & (air.gauntlet != NOBODY) & (offset.dot(offset) < RAID**2)
    line = offset.unit() * near
    count, *whence = (to_slot(each, air.gauntlet, ships) for each in (near.astype(jnp.float32), line.x, line.y, line.z))
    return count, Vec3(*whence)


def from_the_bridge(battle: Battle, air: Air, axes: Axes) -> AirStatus:
    count, whence = fenced(raiders)(battle, air)
    aboard, out = (
        to_slot(((air.berth == berth) & (air.home != NOBODY)).astype(jnp.float32), air.home, len(count))
        for berth in (ABOARD, FLYING)
    )
    return AirStatus(aboard, out, count, axes.to_own(whence.unit()), air.jammed)
