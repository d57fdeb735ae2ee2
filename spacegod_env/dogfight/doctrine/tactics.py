"""What the scripted pilot decides: when to attack, break off, jink and retreat."""

from dataclasses import replace
from math import cos, radians, sqrt

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3, closest_approach, lerp
from spacegod_env.dogfight.doctrine.habits import GUNFIGHT, Habits
from spacegod_env.dogfight.doctrine.routines import Routine, unread, watch
from spacegod_env.dogfight.doctrine.view import View

BREAK_SECONDS = (0.8, 1.4)  # before contact, drawn afresh for each pass
BREAK_DISTANCE = 300.0  # m; a run never goes on inside this
GUARD_SECONDS = 1.0  # how far ahead the collision guard looks
DECISIVE_SLIDE = 50.0  # m/s of sideways drift that outweighs a whim in choosing the side
ROOM_TO_TURN = 550.0  # m that it settles for when it cannot shake off a chaser
CORNERED, AT_BAY = 1.5, 6.0  # s past its patience after which it turns on a chaser, and for how long
RAMMING = 220.0  # m; a target that still charges this near is making no run
NIMBLE = 0.2  # strafe, as a share of top speed, that it takes to clear a pass without turning
EASING = 15.0  # m/s² of braking
IN_PURSUIT = cos(radians(45))
SHAKING_OFF = 100.0  # m/s; a pilot that opens more slowly than this, with a nose on it, is being chased

PINCER = (1100.0, 3000.0)  # m from the target between which the jaws open

JINK_DISTANCE = 1200.0  # m; further out a dodge hardly moves in the sights
JINK_SECONDS = (0.5, 1.0)
LAST_MOMENT = 0.7  # s before a missile strikes at which a jink can still throw it
CORKSCREW = 3.5  # rad/s at which a jink curls round the nose
IN_THE_SIGHTS = cos(radians(8))

SHIELD_SPENT, SHIELD_RESTORED = 0.05, 0.6  # shares at which a retreat begins and ends
RETREAT_SECONDS = 15.0  # a retreat that has not worked by now is given up

WANDER_MEMORY = 0.7  # share of the aim's error that is left one decision later


@pytree
class Mind:
    """The pilot's memory. Directions are in its own frame."""

    dice: Dice
    breaking: Array  # between the break and the next run
    break_seconds: Array  # s before contact at which this run ends
    chased: Array  # s for which it has been chased since the break
    at_bay: Array  # s left of standing to fight a chaser that gives it no room for a run
    side: Vec3  # across the line of sight: the way it breaks
    retreat: Array  # s of retreat left
    rested: Array  # has had its shield back since the last retreat
    jink: Array  # s of this jink left; below zero, the time since it ended
    dodge: Vec3  # the way it jinks
    wander_pitch: Array  # error in the aim, in units of its spread
    wander_yaw: Array
    routine: Routine


def fresh_mind(dice: Dice) -> Mind:
    zero = jnp.float32(0)
    return Mind(
        dice=dice.next(),
        breaking=jnp.bool_(False),
        break_seconds=dice.uniform("break", *BREAK_SECONDS),
        chased=zero,
        at_bay=zero,
        side=Vec3.full(()),
        retreat=zero,
        rested=jnp.bool_(True),
        jink=zero - 60,
        dodge=Vec3.full(()),
        wander_pitch=dice.bell("wander pitch"),
        wander_yaw=dice.bell("wander yaw"),
        routine=unread(),
    )


def think(mind: Mind, view: View, habits: Habits, seconds: float) -> Mind:
    mind = fly_the_run(mind, view, habits, seconds)
    mind = jink(mind, view, habits, seconds)
    mind = nurse_the_shield(mind, view, habits, seconds)
    return wander(replace(mind, routine=watch(mind.routine, view, seconds)))


@fenced
def must_break(mind: Mind, view: View, habits: Habits, seconds: float) -> Array:
    target, closing = view.target, view.closing
    about_to_meet = target.distance < closing * mind.break_seconds
    # The next decision would be too late to keep outside the break distance.
    too_close = target.distance - jnp.maximum(closing, 0.0) * seconds < BREAK_DISTANCE
    miss = closest_approach(target.direction * target.distance, target.velocity, GUARD_SECONDS)
    # Passing clear by a ship's width takes two widths between the centres.
    guard = miss.dot(miss) < (4 * target.radius) ** 2
    return guard | ((about_to_meet | too_close) & habits.runs & (mind.at_bay <= 0))


def fly_the_run(mind: Mind, view: View, habits: Habits, seconds: float) -> Mind:
    """Attack, break across the line of fire, open the range, and come round again."""
    target = view.target
    danger = must_break(mind, view, habits, seconds)
    clear = target.distance >= habits.reopen
    opened = (clear & (view.closing < 0)) | ((mind.chased > habits.patience) & (target.distance > ROOM_TO_TURN))
    chased = (view.facing > IN_PURSUIT) & (view.closing > -SHAKING_OFF)
    breaks_now = danger & ~mind.breaking
    hounded = (mind.chased > habits.patience + CORNERED) & (target.distance < ROOM_TO_TURN)
    cornered = (habits.stands & hounded & _nimble(view)) | (
        stands_to_a_charge(mind, view, habits) & (target.distance < RAMMING)
    )
    return replace(
        mind,
        breaking=danger | (mind.breaking & ~opened & (mind.at_bay <= 0)),
        at_bay=jnp.where(cornered, AT_BAY, mind.at_bay - seconds),
        break_seconds=jnp.where(breaks_now, mind.dice.uniform("break", *BREAK_SECONDS), mind.break_seconds),
        chased=jnp.where(mind.breaking, mind.chased + seconds * chased, 0.0),
        side=side_to_break(mind, view, habits, seconds).unit(),
    )


@fenced
def side_to_break(mind: Mind, view: View, habits: Habits, seconds: float) -> Vec3:
    """The side that it is already sliding toward, kept once the break has begun."""
    sliding = -view.target.velocity * (1 / DECISIVE_SLIDE)
    out_of_the_fire = -view.target.nose * (2 * habits.composure)
    whim = fenced(Dice.scatter)(mind.dice, "whim") * lerp(0.6, 0.1, habits.composure)
    chosen = sliding + out_of_the_fire + whim
    chosen = select(in_a_pincer(view, habits), whim * 0.1 - view.friend_1.direction, chosen)
    return select(mind.breaking, view.carried(mind.side, seconds), chosen).across(view.target.direction)


def stands_to_a_charge(mind: Mind, view: View, habits: Habits) -> Array:
    """Turning tail to a ship that flies straight at it is fatal. One that is easing off means to pass, not to ram."""
    easing = mind.routine.push.dot(view.target.direction) > EASING
    return view.charging & ~easing & habits.stands & _nimble(view) & (view.target.distance < GUNFIGHT)


def _nimble(view: View) -> Array:
    return view.flight.strafe_speed > NIMBLE * view.flight.top_speed


def in_a_pincer(view: View, habits: Habits) -> Array:
    """Two that close on one target split, to take it from both sides."""
    together = (view.odds.sharing > 0.5) & (view.friend_1.distance < view.target.distance)
    return together & habits.pincers & (view.target.distance > PINCER[0]) & (view.target.distance < PINCER[1])


def jink(mind: Mind, view: View, habits: Habits, seconds: float) -> Mind:
    threatened = (view.facing > IN_THE_SIGHTS) & (view.target.distance < JINK_DISTANCE)
    for foe in view.foe_1, view.foe_2:
        threatened |= (foe.facing > IN_THE_SIGHTS) & (foe.distance < JINK_DISTANCE)
    hunted = (view.incoming.present > 0) & (view.incoming.seconds < LAST_MOMENT)
    rest = jnp.where((mind.retreat > 0) | hunted, 0.0, habits.jink_rest)
    begins = (threatened | hunted) & habits.jinks & (mind.jink <= -rest)
    # A steady slide can be led like any other course. One that keeps curling round cannot.
    curled = mind.dodge + Vec3(jnp.zeros_like(mind.jink), -mind.dodge.z, mind.dodge.y) * (CORKSCREW * seconds)
    chance = Vec3(curled.x, mind.dice.bell("dodge right"), mind.dice.bell("dodge down"))
    # A missile has allowed for the slide that it is in, so it slides the other way.
    chance -= Vec3(curled.x, view.flight.velocity.y, view.flight.velocity.z) * hunted
    return replace(
        mind,
        jink=jnp.where(begins, mind.dice.uniform("jink", *JINK_SECONDS), mind.jink - seconds),
        dodge=fenced(select)(begins, chance, curled).unit(),
    )


def nurse_the_shield(mind: Mind, view: View, habits: Habits, seconds: float) -> Mind:
    """It leaves from a break, since turning tail in mid-run is fatal, and never from a fight that it leads."""
    restored = view.health.shield >= SHIELD_RESTORED
    losing = (view.health.shield < SHIELD_SPENT) & (view.health.hull < view.target.hull)
    leaves = losing & habits.retreats & mind.rested & mind.breaking
    retreat = jnp.where(leaves, RETREAT_SECONDS, jnp.where(restored | (mind.at_bay > 0), 0.0, mind.retreat - seconds))
    return replace(mind, retreat=retreat, rested=restored | (mind.rested & ~leaves))


@fenced
def wander(mind: Mind) -> Mind:
    return replace(
        mind,
        dice=mind.dice.next(),
        wander_pitch=wandered(mind.wander_pitch, mind.dice.bell("wander pitch")),
        wander_yaw=wandered(mind.wander_yaw, mind.dice.bell("wander yaw")),
    )


def wandered(error: Array, draw: Array) -> Array:
    """The aim drifts like a hand, and does not twitch afresh at every decision. Both have a variance of 1."""
    return WANDER_MEMORY * error + sqrt(1 - WANDER_MEMORY**2) * draw
