"""What the learned captain's network is shown, and what it can decide.

A hull can roll any of its four sides to the mark, so the network is shown only two: the one that it shows now, and the
best that it could turn to. One lesson then serves for all four, and for any size of fleet.
"""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.bridge import SIDES
from spacegod_env.broadside.doctrine.view import View
from spacegod_env.broadside.fleets import CAPTAIN
from spacegod_env.broadside.gunnery import ORDERS
from spacegod_env.core.fields import Layout, button, lever, reading, strongest
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Vec3

LIES = BOW_ON, SLANTED, BEAM_ON, QUARTERING, STERN_ON = range(5)
MARKS = ASSIGNED, NEAREST, KEPT = range(3)
COVER = 0.5  # what a whole field is worth in choosing a side, beside all of the ship's firepower


@pytree
class Intent:
    lie: Array = lever("bow on, slanted toward the mark, beam on, slanted away, or stern on", tuple(LIES))
    roll: Array = button("turn the best side to it")
    telegraph: Array = lever("its step", tuple(range(6)))
    heavy: Array = lever("the heavy guns' order", ORDERS)
    light: Array = lever("the light guns' order", ORDERS[1:])
    launchers: Array = lever("the launchers' order", ORDERS)
    sweep: Array = button("tune the phasers wide")
    brace: Array = button("brace")
    repair: Array = lever("the teams' focus", tuple(range(4)))
    mark: Array = lever("take the assigned mark or the nearest, or keep this one", tuple(MARKS))


@pytree
class Side:
    field: Array = reading("its field", low=0, high=1.5)
    slanted: Array = reading("share of the firepower that bears on it, toward the bow", low=0)
    beam: Array = reading("the same on the beam", low=0)
    quartering: Array = reading("and toward the stern", low=0)


@pytree
class Cues:
    """What a small network would be slow to work out for itself."""

    speed: Array = reading("its speed, as a share of top speed", low=0, high=2)
    ahead: Array = reading("cosine of the angle from the bow to the mark")
    distance: Array = reading("to the mark, in fighting ranges", low=0, high=5)
    launch: Array = reading("the same, in the launchers' shortest reach", low=0, high=3)
    closing: Array = reading("speed at which that shrinks", "m/s", scale=200, low=-5, high=5)
    raked: Array = reading("cosine of the angle between the mark's bow and its line to us")
    bow_field: Array = reading("the bow's field", low=0, high=1.5)
    stern_field: Array = reading("the stern's", low=0, high=1.5)
    bow_guns: Array = reading("share of the firepower that bears ahead", low=0)
    imminent: Array = reading("what a brace would now halve, in shares of the hull", scale=0.03, low=0, high=4)
    building: Array = reading("volleys that are building on it, likewise", scale=0.05, low=0, high=4)
    rounds: Array = reading("missiles and craft that are closing on it", scale=2, low=0, high=4)
    crossfire: Array = reading("cosine of the angle between the mark and the guns that have marked it")
    off_guard: Array = reading(
        "by how long the mark's lockout outlasts the heavy guns' reload", "s", scale=4, low=-2, high=2
    )
    loaded: Array = reading("1 with the heavy guns loaded", low=0)
    can_brace: Array = reading("1 if it can brace", low=0)
    wary: Array = reading("1 once it has seen a mark brace", low=0)
    mark_hull: Array = reading("share of the mark's hull left", low=0)
    mark_length: Array = reading("the mark's length", "m", scale=2000, low=0, high=2)
    assigned: Array = reading("1 if the mark is the assigned one", low=0)
    foe: Array = reading("distance to the nearest foe", "m", scale=20_000, low=0, high=3)
    foe_hull: Array = reading("share of that one's hull left", low=0)
    friend: Array = reading("distance to the nearest friend; 3 with none", "m", scale=5000, low=0, high=3)
    lagging: Array = reading("how far that friend is nearer the mark", "m", scale=3000, low=-2, high=2)
    odds: Array = reading("its side's share of the strength in action", low=0)


SHOWN = {name: View.__annotations__[name] for name in ("build", "ship", "guns", "quarry")}
INTENTS = Layout.of(intent=Intent)
INNER_SEAT = Seat(CAPTAIN, Layout.of(**SHOWN, shown=Side, best=Side, cues=Cues), INTENTS)  # the network's own


def sides(view: View) -> list[Side]:
    names = ("{}_bow", "{}", "{}_quarter")
    return [
        Side(getattr(view.field, side), *(getattr(view.bearing, name.format(side)) for name in names)) for side in SIDES
    ]


def shown_side(view: View) -> Array:
    line = view.mark.direction
    return strongest(2 + line.y, 2 - line.y, 2 + line.z, 2 - line.z)


def best_side(view: View) -> Array:
    """Among equals it is the one that is shown, or the nearer."""
    line = view.mark.direction
    near = line.y, -line.y, line.z, -line.z
    return strongest(
        *(1 + side.slanted + COVER * side.field + 0.05 * turn for side, turn in zip(sides(view), near, strict=True))
    )


def sense(view: View, wary: Array) -> Array:
    """The fields of INNER_SEAT."""
    mark, friend, options = view.mark, view.friend_1, sides(view)

    def side(which: Array) -> Side:
        first, *others = options
        for place, other in enumerate(others, 1):
            first = select(which == place, other, first)
        return first

    cues = Cues(
        speed=view.way.velocity.length() / (view.way.top_speed + 1.0),
        ahead=mark.direction.x,
        distance=mark.distance / view.build.fighting_range,
        launch=mark.distance / (view.guns.launch_reach + 1.0),
        closing=-mark.velocity.dot(mark.direction),
        raked=view.quarry.aspect.x,
        bow_field=view.field.bow,
        stern_field=view.field.stern,
        bow_guns=view.bearing.bow,
        imminent=view.threat.imminent,
        building=view.threat.building,
        rounds=view.threat.rounds + view.air.raiders,
        crossfire=view.threat.direction.dot(mark.direction),
        off_guard=view.quarry.lockout - view.guns.heavy_reload,
        loaded=view.guns.heavy_reload <= 0,
        can_brace=view.ship.lockout <= 0,
        wary=wary,
        mark_hull=mark.hull,
        mark_length=mark.length,
        assigned=view.fleet.assigned,
        foe=view.foe_1.distance,
        foe_hull=view.foe_1.hull,
        friend=jnp.where(friend.present > 0, friend.distance, jnp.inf),
        lagging=Vec3.dot(friend.direction, mark.direction) * friend.distance,
        odds=view.fleet.odds,
    )
    systems = vars(view) | {"shown": side(shown_side(view)), "best": side(best_side(view)), "cues": cues}
    return jnp.stack(INNER_SEAT.observation.write(systems))
