"""How the scripted captain lays its hull: the aspect that it shows its mark, and its speed."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.bridge import ASPECTS
from spacegod_env.broadside.doctrine.habits import Habits
from spacegod_env.broadside.doctrine.view import View
from spacegod_env.broadside.helm import TELEGRAPH, Conn
from spacegod_env.broadside.plot import Sighting
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import TINY, Vec3, closest_approach
from spacegod_env.flight.capitals import ASTERN, FLANK, FULL, HALF, SLOW, STOP

WAYS = np.array(list(ASPECTS.values()), np.float32)
BOW, STERN, STARBOARD, GUARDED = (list(ASPECTS).index(name) for name in ("bow", "stern", "starboard", "dorsal_bow"))
# What an aspect is worth, beside all of the ship's firepower.
URGE, SLANTED, COVERED, NEARBY = 0.2, 0.2, 0.3, 0.05
SLACK = 4000.0  # m off its chosen range at which the urge to mend that is full
STANDING_OFF, REAR_LINE, GUARD = 1.6, 0.85, 12_000.0  # of its range; of its spinal reach; m that it backs away inside
POINT_BLANK = 0.4  # of its range, under an order to close
ALPHA, EGRESS = 0.8, 32_000.0  # of its shortest launcher's reach; m to which it opens
RUNNING = 0.95  # cosine of the angle from dead astern within which it is running from its mark
HOPELESS = 0.2, 0.25  # shares of its hull and of the strength in action below which it runs
ENGAGED = 1.25  # of its range, inside which fighting comes before keeping station
REJOINING = 20.0  # s in which it means to be back on station
EDGE = 4000.0  # m inside the field's at which it turns back
LOOK_AHEAD = 12.0  # s, for a collision
GAIN = 0.6  # share of an error of heading that it takes out in a second
WINNING, BOARDING_PARTY = 0.8, 24  # its side's share of the strength in action, and marines
COMING_ALONGSIDE = 12.0, 250.0, 200.0  # s in which it means to close the gap, m that it leaves, and m/s at most


@pytree
class Course:
    aspect: Array  # int32 place in ASPECTS
    telegraph: Array  # int32 step
    on_station: Array  # it steers for its station, whatever the aspect
    leaving: Array
    grappling: Array  # it closes to lay its hull alongside the mark


def wanted_range(view: View, habits: Habits) -> Array:
    own = jnp.where(rear_line(view, habits), REAR_LINE * view.build.spinal_reach, view.build.fighting_range)
    ordered = jnp.where(view.fleet.stand_off > 0, STANDING_OFF, POINT_BLANK) * view.build.fighting_range
    return jnp.where(view.fleet.close > 0, ordered, jnp.where(view.fleet.stand_off > 0, jnp.maximum(own, ordered), own))


def rear_line(view: View, habits: Habits) -> Array:
    return habits.tactics & (view.build.spinal_reach > 0) & (view.fleet.close == 0)


def alpha_strike(view: View, habits: Habits) -> Array:
    return habits.tactics & (view.build.alpha_strike > 0) & (view.fleet.close + view.fleet.stand_off == 0)


def ahead_of_the_guns(view: View) -> Array:
    """A frigate that led its fleet in would draw all of the fire, so it waits for the larger hulls beside it."""

    def lags(friend: Sighting) -> Array:
        return (friend.length > 1.1 * view.build.length) & (
            friend.direction.dot(view.mark.direction) * friend.distance < SLACK
        )

    return (lags(view.friend_1) | lags(view.friend_2)) & (view.mark.distance > view.guns.launch_reach)


def must_leave(view: View) -> Array:
    spent = (view.build.alpha_strike > 0) & (view.guns.rounds == 0)
    beaten = (view.ship.hull < HOPELESS[0]) & (view.fleet.odds < HOPELESS[1])
    return spent | beaten | (view.build.merchant > 0) | (view.fleet.withdraw > 0)


def spares(view: View) -> Array:
    """With the fight all but won, a mark that can be taken is worth more whole."""
    boardable = (view.boarders.party > 0) | ((view.quarry.disabled > 0) & (view.boarders.marines >= BOARDING_PARTY))
    return boardable & (view.fleet.odds > WINNING)


def lays_alongside(view: View) -> Array:
    """A carrier sends its shuttles instead."""
    return (
        spares(view) & (view.quarry.disabled > 0) & (view.boarders.marines > 0) & (view.air.aboard + view.air.out == 0)
    )


def facing_fields(view: View) -> Array:
    """For each aspect, the field that it shows."""
    field = view.field
    sides = [jnp.minimum(each, 1.0) for each in (field.starboard, field.port, field.keel, field.dorsal)]
    return jnp.stack([field.bow, field.stern, *(side for side in sides for _ in range(3))])


def nearness(direction: Vec3) -> Array:
    """For each aspect, the cosine of the turn that it would take."""
    return direction.dot(Vec3(*WAYS.T))


def best_aspect(view: View, habits: Habits, urge: Array) -> Array:
    guns, ahead = jnp.stack(list(vars(view.bearing).values())), WAYS[:, 0]
    under_fire = view.quarry.firepower > 0
    slanted = (habits.angling & under_fire) * SLANTED * ((ahead != 0) & (np.abs(ahead) < 1))
    # Without the habit of angling it fights square on the beam, once it is at its range.
    square = ~habits.angling * SLANTED * (ahead == 0)
    covered = (habits.rolling & under_fire) * COVERED * facing_fields(view)
    worth = guns * (1 + slanted + square) + covered * guns.max() + URGE * urge * ahead
    return jnp.argmax(worth + NEARBY * nearness(view.mark.direction)).astype(jnp.int32)


def choose_course(view: View, habits: Habits) -> Course:
    distance, wanted = view.mark.distance, wanted_range(view, habits)
    urge = jnp.clip((distance - wanted) / SLACK, -1.0, 1.0)
    aspect = jnp.where(habits.bearing, fenced(best_aspect)(view, habits, urge), jnp.where(urge < 0.25, STARBOARD, BOW))
    closing = jnp.where(urge > 0, FULL, jnp.where(urge > -1, SLOW, STOP))
    telegraph = jnp.where(aspect == BOW, closing, jnp.where(jnp.abs(urge) < 1, HALF, FULL))
    holding = jnp.where(urge > 0.25, FULL, jnp.where(urge < -0.25, ASTERN, SLOW))
    behind = rear_line(view, habits) & (view.foe_1.distance > GUARD)
    aspect, telegraph = select(behind, (jnp.int32(BOW), holding), (aspect, telegraph))
    # Once it has turned tail it keeps on out, even if it is loaded again before it gets there.
    opening = ((view.guns.loaded < 1) | (view.mark.direction.x < -RUNNING)) & (distance < EGRESS)
    run = jnp.where(opening, STERN, BOW), jnp.where(ahead_of_the_guns(view) & ~opening, SLOW, FLANK)
    aspect, telegraph = select(alpha_strike(view, habits), run, (aspect, telegraph))
    # With only craft to fear, it turns its upper bow to them and so hides the vent under its stern.
    alone = view.mark.present == 0
    aspect, telegraph = select(
        alone, (jnp.where(habits.rolling & (view.air.raiders > 0), GUARDED, BOW), jnp.int32(HALF)), (aspect, telegraph)
    )
    leaving = must_leave(view) & ~alone
    formed = (view.fleet.formed > 0) & (view.foe_1.distance > ENGAGED * view.build.fighting_range)
    on_station = formed & (view.fleet.station.dot(view.fleet.station) > 0) & ~behind & ~alpha_strike(view, habits)
    return Course(
        aspect, jnp.where(leaving, FLANK, telegraph), on_station & ~leaving, leaving, lays_alongside(view) & ~leaving
    )


def conn(course: Course, view: View) -> Conn:
    """The helm for a course, short of a collision or of leaving the field by mistake."""
    aspect, ahead = Vec3(*(jnp.asarray(axis)[course.aspect] for axis in WAYS.T)), Vec3.full((), x=1.0)
    seconds, gap, fastest = COMING_ALONGSIDE
    alongside = (
        view.way.velocity
        + view.mark.velocity
        + view.mark.direction * jnp.minimum((view.boarders.gap - gap) / seconds, fastest)
    )
    velocity = select(course.grappling, alongside, view.fleet.course + view.fleet.station * (1 / REJOINING))
    matching = course.on_station | course.grappling
    away = (view.foe_1.direction + view.foe_2.direction * 0.5 + view.bounds.centre * 0.5) * -1.0
    veer = fenced(keep_clear)(view, course.grappling)
    straying = (view.bounds.margin < EDGE) & ~course.leaving
    steers = [
        (matching, velocity),
        (course.leaving, away),
        (straying, view.bounds.centre),
        (veer.dot(veer) > 0, veer),
    ]
    line = select(view.mark.present > 0, view.mark.direction, select(course.aspect == BOW, ahead, view.air.raid))
    telegraph = jnp.where(matching, _step_for(velocity, view), course.telegraph)
    for due, heading in steers:
        line, aspect = select(due, (heading.unit(), ahead), (line, aspect))
    telegraph = jnp.where(straying, jnp.maximum(telegraph, HALF), telegraph)
    roll, pitch, yaw = fenced(swing)(*fenced(lambda: (line, aspect))())
    helm = GAIN / jnp.maximum(view.way.turn_rate, 1e-3)
    return Conn(pitch * helm, yaw * helm, roll * helm, jnp.asarray(TELEGRAPH)[telegraph])


def swing(line: Vec3, aspect: Vec3) -> tuple[Array, Array, Array]:
    """Roll, pitch and yaw, in about radians, that bring a unit `line` to an `aspect`. It changes sides by rolling."""
    line = select(line.y**2 + line.z**2 < 1e-6, Vec3(line.x, line.y + 1e-3, line.z), line)
    aside, wanted = (jnp.sqrt(each.y**2 + each.z**2 + TINY) for each in (line, aspect))

    def angle(sine: Array, cosine: Array) -> Array:
        return jnp.where(cosine > 0, sine, jnp.where(sine < 0, -1.0, 1.0) * (1 - cosine))

    off = angle(aside * aspect.x - line.x * wanted, line.x * aspect.x + aside * wanted) / aside
    roll = angle(
        (aspect.y * line.z - aspect.z * line.y) / (aside * wanted),
        (aspect.y * line.y + aspect.z * line.z) / (aside * wanted),
    )
    return jnp.where(wanted > 0.1, roll, 0.0), -line.z * off, line.y * off


def keep_clear(view: View, grappling: Array) -> Vec3:
    """The way out of the path of a ship that it would pass too close to, or zero."""
    veer = Vec3.full(())
    for ship in view.friend_1, view.foe_1:
        miss = closest_approach(ship.direction * ship.distance, ship.velocity, LOOK_AHEAD)
        close = (
            (ship.present > 0)
            & ~(grappling & (ship is view.foe_1))
            & (miss.length() < (ship.length + view.build.length) / 2)
        )
        # On a dead collision course any side will do, so each ship bears to starboard.
        veer = select(close, Vec3(-miss.x, 1 - miss.y, -miss.z).unit() + Vec3.full((), x=0.5), veer)
    return veer


def _step_for(velocity: Vec3, view: View) -> Array:
    share = velocity.x / jnp.maximum(view.way.top_speed, 1.0)
    return STOP + (share > 0.1) + (share > 0.35) + (share > 0.7) + (share > 1.3) * 1
