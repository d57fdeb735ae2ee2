"""What the learned pilot's network is shown.

A strike craft pitches as it yaws, so the view is first rolled about the nose until the ship's open side is to
the right. One lesson then serves for every angle of bank.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_agents.dial.mind import ACROSS, AWAY, HOME, INTENTS, LOCK, WIDE, Intent, Mind
from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.craft import ORDNANCE
from spacegod_env.dogfight.doctrine.flying import near_the_edge
from spacegod_env.dogfight.doctrine.habits import habits_at
from spacegod_env.dogfight.doctrine.routines import unread, watch
from spacegod_env.dogfight.doctrine.tactics import BREAK_DISTANCE
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.power import EVEN, Pips
from spacegod_env.flight.instruments import PILOT

SLIDING = 100.0  # m/s of drift that counts, in finding the open side, as much as
OFF_THE_NOSE = 0.12  # this many radians between the nose and the target
THREAT = 0.01  # 1 - cosine of the angle at which the target's nose is half on us


@pytree
class Cues:
    """What a small network would be slow to work out for itself."""

    skill: Array = reading("its own place on the dial, before the remap", scale=0.5, low=0, high=2)
    closing: Array = reading("speed at which the distance shrinks", "m/s", scale=300, low=-4, high=4)
    nearness: Array = reading("the break distance over the distance", low=0, high=3)
    urgency: Array = reading("closing speed over distance", "1/s", low=-2, high=3)
    in_range: Array = reading("1 within the gun's reach", low=0)
    facing: Array = reading("cosine of the angle between the target's nose and its line to us")
    threatened: Array = reading("1 with the target's nose right on us", low=0)
    push: Vec3 = reading("the target's acceleration, less its turn", "m/s²", scale=500, low=-3, high=3)
    edge: Array = reading("1 when it is time to turn back", low=0)
    torpedoes: Array = reading("1 when its next launch would be a torpedo", low=0)
    gimbal: Array = reading("half-angle of its gun's gimbal", "rad", scale=0.2, low=0, high=2)
    since_launch: Array = reading("time since it launched", "s", scale=4, low=0, high=2)
    since_decoy: Array = reading("time since the target's flare died", "s", scale=4, low=0, high=2)
    locking: Array = reading("1 if it last chose to go for a lock", low=0)
    swinging: Array = reading("1 if it last chose to swing wide", low=0)
    breaking: Array = reading("1 if it last chose to break or to leave", low=0)
    homing: Array = reading("1 if it last chose to turn back", low=0)


SHOWN = "flight", "health", "gun", "arena", "target", "power", "lock", "flare", "incoming", "missile", "odds", "foe_1"
SENSES = Layout.of(**{name: View.__annotations__[name] for name in (*SHOWN, "friend_1")}, cues=Cues)
INNER_SEAT = Seat(PILOT, SENSES, INTENTS)  # the network's own


def view_from(seat: Seat, observation: Array) -> View:
    """A ship with guns alone reads as a fighter that has spent its missiles and flares, on even pips."""
    view = seat.observation.read_all(View, observation)
    if "power" in dict(seat.observation.systems):
        return view
    spent = replace(view.missile, reach=jnp.float32(ORDNANCE["missile"]["range"]))
    return replace(view, power=Pips(*[jnp.float32(EVEN)] * 3), missile=spent)


def open_side(view: View) -> Vec3:
    """Across the nose: away from the target or, with the nose on it, the way that the ship slides past it."""
    side = -(view.target.velocity * (1 / SLIDING) + view.target.direction * (1 / OFF_THE_NOSE))
    return Vec3(jnp.zeros_like(side.x), side.y + 0.01, side.z).unit()


def notice(mind: Mind, view: View) -> Mind:
    """It watches the target's routine and its flares."""
    routine = mind.routine if mind.duties is None else select(view.sights.held == 0, unread(), mind.routine)
    since_decoy = jnp.where(view.lock.decoy > 0, 0.0, mind.since_decoy + PILOT.period)
    return replace(mind, routine=watch(routine, view, PILOT.period), since_decoy=since_decoy)


def sense(mind: Mind, view: View, skill: Array) -> Array:
    """The fields of SENSES."""
    target, last = view.target, INTENTS.read("intent", Intent, mind.pending[0]).nose
    torpedoes = (view.missile.left == 0) & (view.torpedo.left > 0)
    cues = Cues(
        skill=skill,
        closing=view.closing,
        nearness=target.present * BREAK_DISTANCE / (target.distance + 1.0),
        urgency=view.closing / (target.distance + 1.0),
        in_range=target.distance < view.gun.reach,
        facing=view.facing,
        threatened=THREAT / (THREAT + jnp.maximum(1 - view.facing, 0.0)),
        push=mind.routine.push,
        edge=near_the_edge(view, habits_at(skill)),
        torpedoes=torpedoes,
        gimbal=view.gimbal.cone,
        since_launch=mind.since_launch,
        since_decoy=mind.since_decoy,
        locking=last == LOCK,
        swinging=last == WIDE,
        breaking=(last == ACROSS) | (last == AWAY),
        homing=last == HOME,
    )
    side = open_side(view)
    sweep = _rolled(Vec3(side.x, target.sweep_pitch, target.sweep_yaw), side)
    systems = vars(view) | {
        "cues": cues,
        "target": replace(target, sweep_pitch=sweep.y, sweep_yaw=sweep.z),
        "missile": select(torpedoes, view.torpedo, view.missile),
    }
    rolled = jax.tree.map(lambda part: _rolled(part, side) if _is_vector(part) else part, systems, is_leaf=_is_vector)
    return jnp.stack(SENSES.write(rolled))


def _rolled(vector: Vec3, side: Vec3) -> Vec3:
    return Vec3(vector.x, vector.y * side.y + vector.z * side.z, vector.z * side.y - vector.y * side.z)


def _is_vector(part: object) -> bool:
    return isinstance(part, Vec3)
