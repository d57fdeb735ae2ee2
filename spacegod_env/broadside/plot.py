"""The plot: other ships, the fire that is coming, and the fleet, as a captain sees them in the ship's own frame."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import bracing, formations, shields
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.formations import Spacing
from spacegod_env.broadside.marks import WATCHED
from spacegod_env.broadside.state import Battle, disabled, hull_share, strength
from spacegod_env.core.fields import reading
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.dogfight.contacts import only_where


@pytree
class Sighting:
    present: Array = reading("1 if there is such a ship; otherwise all of its fields are 0", low=0)
    direction: Vec3 = reading("direction to it")
    distance: Array = reading("distance to it", "m", scale=20_000, low=0, high=20)
    velocity: Vec3 = reading("its velocity less our own", "m/s", scale=300, low=-20, high=20)
    hull: Array = reading("share of its hull left", low=0)
    length: Array = reading("its length", "m", scale=2000, low=0, high=10)


@pytree
class Quarry:
    """What more is known of the mark."""

    aspect: Vec3 = reading("direction to us, in its own frame")
    field: Array = reading("its field that faces us, as a share of a stock one", low=0, high=1.5)
    firepower: Array = reading("that of its guns which stand", "points/s", scale=200, low=0, high=10)
    reach: Array = reading("the range at which its class fights", "m", scale=20_000, low=0, high=5)
    braced: Array = reading("how long its brace still lasts", "s", scale=3, low=0)
    lockout: Array = reading("time until it can brace again", "s", scale=12, low=0)
    disabled: Array = reading("1 if it lies open to boarders", low=0)


@pytree
class Threat:
    building: Array = reading(
        "volleys that are building on this ship, as a share of its whole hull", scale=0.1, low=0, high=10
    )
    imminent: Array = reading("what will land within a brace that is ordered now, likewise", scale=0.1, low=0, high=10)
    rounds: Array = reading("missiles and torpedoes within 6 s of it", scale=4, low=0, high=10)
    direction: Vec3 = reading("where the guns that have marked it lie, weighted by their firepower")


@pytree
class Bounds:
    centre: Vec3 = reading("the field's centre, in field radii", low=-2, high=2)
    margin: Array = reading("distance to its edge", "m", scale=10_000, low=-1, high=2)


@pytree
class FleetStatus:
    flagship: Array = reading("1 on the flagship", low=0)
    formed: Array = reading("1 while a formation is ordered", low=0)
    station: Vec3 = reading("this ship's station, from where it is; 0 with none", "m", scale=5000, low=-10, high=10)
    course: Vec3 = reading("the flagship's velocity", "m/s", scale=300, low=-10, high=10)
    coordinated: Array = reading("1 within reach of a command ship, and -1 in disarray after the loss of one")
    assigned: Array = reading("1 if its mark is the one assigned", low=0)
    ordered: Array = reading("1 while an admiral names a division to attack first", low=0)
    odds: Array = reading("this side's share of the strength that is in action", low=0)
    left: Array = reading("share of this side's strength that is left", low=0)
    close: Array = reading("1 under an admiral's order to close", low=0)
    stand_off: Array = reading("1 under an order to stand off", low=0)
    withdraw: Array = reading("1 under an order to withdraw", low=0)


def sighting(slot: Array, battle: Battle, axes: Axes, params: Params) -> Sighting:
    body = battle.body
    own = body.position, body.velocity, hull_share(battle, params), params["length"]
    position, velocity, hull, length = fenced(from_slot)(own, slot)
    offset, drift = position - body.position, velocity - body.velocity
    distance = fenced(Vec3.length)(offset)
    present = slot != NOBODY
    return only_where(
        present, Sighting(present, axes.to_own(offset) * (1 / distance), distance, axes.to_own(drift), hull, length)
    )


def quarry(battle: Battle, axes: Axes, fields: Array, firepower: Array, fleets: Fleets, params: Params) -> Quarry:
    position, mark = battle.body.position, battle.mark
    aspect = fenced(fenced(from_slot)(axes, mark).to_own)(position - fenced(from_slot)(position, mark))
    slenderness = from_slot(params["beam"] / params["length"], mark)
    patch = shields.patch_at(Vec3(aspect.x * slenderness, aspect.y, aspect.z))
    field = shields.of_patch(fields, patch, mark)
    reach = jnp.broadcast_to(fleets.each(lambda design: design.row["fighting_range"]), mark.shape)
    its = firepower, reach, bracing.time_left(battle.since_brace), bracing.lockout(battle.since_brace)
    return only_where(
        mark != NOBODY, Quarry(aspect.unit(), field, *from_slot((*its, disabled(battle, fleets, params)), mark))
    )


def threat(battle: Battle, axes: Axes, firepower: Array, fleets: Fleets, params: Params) -> Threat:
    guns, salvos, slots = battle.guns, battle.launchers.salvos, fleets.sides.slots
    marked = battle.in_action & (battle.mark != NOBODY)
    weight = jnp.where(marked, guns.volley_weight, 0.0)
    warheads = salvos.count * fleets.launchers["damage"] * params["ordnance_damage"]
    imminent = to_slot(jnp.where(guns.volley_due < SECONDS / 2, weight, 0.0), battle.mark, slots)
    imminent += to_slot(
        jnp.where((guns.flight > 0) & (guns.flight <= bracing.LASTS), guns.blow, 0.0), guns.target, slots
    )
    imminent += to_slot(jnp.where(salvos.to_go < bracing.LASTS - SECONDS, warheads, 0.0), salvos.mark, slots)
    line = fenced(
        lambda: (battle.body.position - from_slot(battle.body.position, battle.mark)).unit() * (firepower * marked)
    )()
    whence = fenced(lambda: Vec3(*(to_slot(part, battle.mark, slots) for part in (line.x, line.y, line.z))).unit())()
    building = to_slot(weight, battle.mark, slots)
    return Threat(building / params["hull"], imminent / params["hull"], battle.closing(fleets), axes.to_own(whence))


def bounds(position: Vec3, axes: Axes, params: Params) -> Bounds:
    return Bounds(axes.to_own(position) * (-1 / params["field_radius"]), params["field_radius"] - position.length())


def the_fleet(battle: Battle, axes: Axes, fleets: Fleets, params: Params) -> dict[str, Any]:
    line, lookout, directive, body = battle.line, battle.lookout, battle.directive, battle.body
    if line is None or lookout is None or directive is None:
        return {}
    formed = line.formation != formations.AT_WILL

    def from_station() -> Vec3:
        place = fenced(formations.station)(line.formation, line.rank, figures(Spacing, params))
        flag, its = fenced(from_slot)((body.position, axes), line.flagship)
        return (flag + its.to_world(place) - body.position) * (formed & (line.rank > 0))

    ours, theirs = fenced(fleets.sides.sums)(strength(battle, fleets, params))
    coordinated, led = jnp.zeros_like(ours), battle.coordination
    if led is not None:
        coordinated = (led.commander != NOBODY) - (led.disarray > 0).astype(jnp.float32)
    status = FleetStatus(
        flagship=line.flagship == fleets.sides.own,
        formed=formed,
        station=axes.to_own(fenced(from_station)()),
        course=axes.to_own(fenced(from_slot)(body.velocity, line.flagship)) * (line.flagship != NOBODY),
        coordinated=coordinated,
        assigned=battle.mark == lookout.assigned,
        ordered=directive.division >= 0,
        odds=ours / jnp.maximum(ours + theirs, 1e-6),
        left=ours / battle.fielded,
        close=directive.stance == 1,
        stand_off=directive.stance == 2,
        withdraw=directive.stance == 3,
    )
    near = {
        f"{side}_{n + 1}": slots[n]
        for side, slots in (("foe", lookout.foes), ("friend", lookout.friends))
        for n in range(WATCHED)
    }
    return {"fleet": status} | {name: sighting(slot, battle, axes, params) for name, slot in near.items()}
