"""The scripted pilot in a wing: giving and taking orders, keeping station, and keeping out of others' way."""

from dataclasses import replace
from math import cos, radians

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import strongest
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3, closest_approach
from spacegod_env.dogfight.doctrine.habits import GUNFIGHT, Habits
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.targets import Selector
from spacegod_env.dogfight.wings import AT_WILL, ATTACK, COVER, FORM_UP, WingOrder

LAG = (0.2, 0.9)  # s that a pilot takes to act on an order or follow a turn, drawn for each
DISCIPLINE = (0.4, 1.0)
WANDER = 40.0  # m by which the least disciplined pilot's station drifts, on each axis
WANDER_MEMORY = 0.98  # share of that drift that is left one decision later
STATION_KEEPING = 0.8  # 1/s at which a pilot of perfect discipline takes out its distance from station
REJOIN = 200.0  # m/s on top of the lead's velocity, at most
ENGAGE = 3000.0  # m from its target at which a wingman leaves the vee
RATTLED = 1500.0  # m within which a nose on it draws a pilot with no discipline out of formation
ON_IT = cos(radians(20))

CLEARANCE = 70.0  # m between centres that it keeps from ships that are not its target
WATCH_SECONDS = 1.2


@pytree
class Course:
    """What the pilot wants of its hull."""

    nose: Vec3  # where to point; any length
    throttle: Array
    slide: Vec3  # strafe
    boost: Array


@pytree
class Duty:
    """What the wing asks of a pilot's flying."""

    pressing: Array  # the course comes before the fight
    course: Course
    veer: Vec3  # the way out of another ship's path, or zero


@pytree
class Wingman:
    lag: Array  # s
    discipline: Array
    obeying: Array  # int32 order
    dawdled: Array  # s since a new order was given
    since_review: Array  # s
    pace: Vec3  # m/s, the lead's velocity as it has so far taken it in
    drift: Vec3  # its station's wander, in units of its spread


def recruit(dice: Dice) -> Wingman:
    zero = jnp.float32(0)
    lag, discipline = dice.uniform("lag", *LAG), dice.uniform("discipline", *DISCIPLINE)
    return Wingman(lag, discipline, jnp.int32(AT_WILL), zero, zero, Vec3.full(()), Vec3.full(()))


def work_with_the_wing(
    wingman: Wingman, dice: Dice, view: View, habits: Habits, seconds: float
) -> tuple[Wingman, Duty, dict[str, object]]:
    wingman = fenced(take_orders)(wingman, view, habits, seconds)
    wingman = fenced(follow_the_lead)(wingman, dice, view, seconds)
    duty = Duty(*fenced(keep_station)(wingman, view), veer=keep_clear(view))
    never = jnp.full_like(wingman.lag, -1.0)
    sights = Selector(nearest=never, assigned=jnp.where(wingman.since_review == 0, 1.0, never))
    return wingman, duty, {"sights": sights, "wing": give_orders(view, habits)}


def take_orders(wingman: Wingman, view: View, habits: Habits, seconds: float) -> Wingman:
    order = strongest(view.wing.attack, view.wing.cover, view.wing.form_up, jnp.full_like(view.wing.cover, 0.5))
    dawdled = jnp.where(order == wingman.obeying, 0.0, wingman.dawdled + seconds)
    obeys = dawdled > wingman.lag
    reviews = obeys | (wingman.since_review > habits.review)
    return replace(
        wingman,
        obeying=jnp.where(obeys, order, wingman.obeying),
        dawdled=dawdled,
        since_review=jnp.where(reviews, 0.0, wingman.since_review + seconds),
    )


def follow_the_lead(wingman: Wingman, dice: Dice, view: View, seconds: float) -> Wingman:
    """It follows a turn late, and its idea of its station drifts, so the vee stretches and breathes."""
    known = select(wingman.pace.dot(wingman.pace) > 0, view.carried(wingman.pace, seconds), view.wing.lead_velocity)
    pace = known + (view.wing.lead_velocity - known) * (seconds / (seconds + wingman.lag))
    drift = wingman.drift * WANDER_MEMORY + dice.scatter("station") * (1 - WANDER_MEMORY**2) ** 0.5
    return replace(wingman, pace=pace, drift=drift)


def keep_station(wingman: Wingman, view: View) -> tuple[Array, Course]:
    """Whether it flies in formation, and how. A lead with no target keeps away from the nearest foe."""
    foe, leads, idle = view.foe_1, view.wing.leads > 0, view.target.present == 0
    rattled = (foe.facing > ON_IT) & (foe.distance < RATTLED * (1 - wingman.discipline))
    far = (view.target.distance > ENGAGE) & (wingman.obeying != ATTACK)
    in_the_vee = ~leads & (((wingman.obeying == FORM_UP) & ~rattled) | far)
    station = view.wing.station + wingman.drift * (WANDER * (1.2 - wingman.discipline))
    wanted = fenced(lambda: wingman.pace + (station * (STATION_KEEPING * wingman.discipline)).at_most(REJOIN))()
    throttle = jnp.where(leads, 0.7, wanted.x / view.flight.top_speed)
    return in_the_vee | idle, Course(
        nose=select(leads, -foe.direction, wanted),
        throttle=jnp.clip(throttle, 0.0, 1.0),
        slide=Vec3.full(()),
        boost=jnp.where(throttle > 1.1, 1.0, -1.0),
    )


def keep_clear(view: View) -> Vec3:
    def away_from(offset: Vec3, velocity: Vec3, present: Array) -> Vec3:
        miss = fenced(closest_approach)(offset, velocity, WATCH_SECONDS)
        # On a dead collision course any side will do, so each ship bears right.
        away = Vec3(-miss.x, 0.5 - miss.y, -miss.z)
        return away * jnp.where((present > 0) & (miss.dot(miss) < CLEARANCE**2), 1 / away.dot(away), 0.0)

    near = view.foe_1, view.foe_2, view.friend_1, view.friend_2
    first, *more = (away_from(ship.direction * ship.distance, ship.velocity, ship.present) for ship in near)
    return fenced(Vec3.unit)(fenced(sum)(more, first))


def give_orders(view: View, habits: Habits) -> WingOrder:
    """Cover against a foe on its tail, and all guns on a target whose shield is down."""
    foe, target = view.foe_1, view.target
    tailed = (foe.facing > ON_IT) & (foe.direction.x < 0) & (foe.distance < GUNFIGHT)
    finishing = (target.present > 0) & (target.shield < 0.1) & (target.distance < GUNFIGHT)
    order = jnp.where(tailed, COVER, jnp.where(finishing, ATTACK, AT_WILL))
    speaks = (view.wing.leads > 0) & habits.commands
    return WingOrder(*(jnp.where(speaks & (order == each), 1.0, -1.0) for each in (ATTACK, COVER, FORM_UP, AT_WILL)))
