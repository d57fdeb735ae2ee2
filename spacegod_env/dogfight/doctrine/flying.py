"""How the scripted pilot works the controls to do what it has decided."""

from math import cos, radians

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import select
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import TINY, Vec3, closest_approach, lerp, share_within
from spacegod_env.dogfight.doctrine.habits import GUNFIGHT, Habits
from spacegod_env.dogfight.doctrine.routines import Routine, swerve
from spacegod_env.dogfight.doctrine.tactics import Mind, in_a_pincer, stands_to_a_charge
from spacegod_env.dogfight.doctrine.teamwork import Course, Duty
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.guns import Trigger
from spacegod_env.flight.state import Helm

OVERTAKE = 150.0  # m/s faster than the target is moving away
SLOWEST = 0.35  # throttle; head on it eases off to this, keeping the way that a break needs
HOUNDED = 1.5  # s of being chased after which a pilot who knows when to leave runs flat out
CROWDED = 220.0  # m; a pass that gets this tight is turned into a flight
SHAVE, SHAVE_SECONDS = 120.0, 1.0  # m by which a showy pilot means to miss, looking so far ahead
OPENING_THROTTLE = 0.6  # corner speed, ready for the turn back

JOUST = cos(radians(30))  # the target's nose is this near its line to us
SWING_WIDE = 0.7  # tangent of the angle off the line of sight
SWING_FROM = 2080.0  # m
SWING_UNTIL = 1100.0  # m; nearer than this it slides round with its guns on

EDGE_MARGIN = (30.0, 450.0)  # m that it keeps in hand, if it never sidesteps and if it does so flat out

FIRING_ARC = radians(1.0)  # it fires with its aim within this of the target's outline
SLOW_GUN = 1.0  # s between rounds, past which it waits until its aim is well inside the outline
TOO_HOT = 0.88
GAIN = 0.8  # share of the aim's error that it takes out in one decision


def work_the_controls(
    mind: Mind, view: View, habits: Habits, seeking: Array | bool, duty: Duty | None, seconds: float
) -> tuple[Helm, Trigger]:
    """A pilot that is `seeking` a lock holds the target itself in the sight, and not its lead point."""
    aim = fenced(aim_point)(mind.routine, (mind.wander_pitch, mind.wander_yaw), view, habits, seconds)
    sight = select(seeking, view.target.direction, aim)
    course, tracking = fenced(choose_course)(mind, view, habits, sight, seeking, duty, seconds)
    return helm_for(course, view, tracking, seconds), Trigger(jnp.where(has_a_shot(aim, view), 1.0, -1.0))


def helm_for(course: Course, view: View, tracking: Array, seconds: float) -> Helm:
    pitch, yaw = steer(course.nose, view, tracking, seconds)
    zero = jnp.zeros_like(pitch)
    return Helm(pitch, yaw, zero, course.throttle, course.slide.y, course.slide.z, course.boost, drift=zero - 1)


def aim_point(routine: Routine, wander: tuple[Array, Array], view: View, habits: Habits, seconds: float) -> Vec3:
    """Where the pilot believes that it should point: at the target, or ahead of it and into its turn."""
    target, (pitch, yaw) = view.target, wander
    flight_time = target.distance / view.gun.round_speed
    turning = view.target_turning * (0.5 * flight_time / view.gun.round_speed)
    # The nose gets there a decision from now, so it looks that much further ahead.
    expected = swerve(routine, flight_time + seconds, seconds) * (habits.learns / (target.distance + 1.0))
    # Rounds keep the ship's own sideways speed, and even a rookie allows for that.
    at_it = target.direction - view.flight.velocity.across(target.direction) * (1 / view.gun.round_speed)
    ahead = at_it + (target.lead + turning + expected - at_it) * habits.lead
    error = Vec3(jnp.zeros_like(flight_time), yaw, -pitch) * habits.spread
    return ahead + error


def choose_course(
    mind: Mind, view: View, habits: Habits, aim: Vec3, seeking: Array | bool, duty: Duty | None, seconds: float
) -> tuple[Course, Array]:
    """The course, and whether it holds the nose on the target."""
    leaving = mind.breaking | (mind.retreat > 0)
    jousting = (view.facing > JOUST) & habits.flanks & (view.gimbal.cone == 0)
    swinging = jousting & (view.target.distance > SWING_UNTIL) & (view.target.distance < SWING_FROM)
    swinging &= view.gun.reach < 2 * SWING_FROM  # with a gun for long shots, a swing only wastes them
    swinging = (swinging & jnp.logical_not(seeking)) | in_a_pincer(view, habits)
    course = select(leaving, get_clear(mind, view, habits), attack(mind, view, habits, aim, jousting, swinging))
    turning_back = near_the_edge(view, habits)
    charged = stands_to_a_charge(mind, view, habits) & (mind.retreat <= 0) & ~turning_back
    standing = charged & leaving
    course, leaving = select(charged, back_off(course, mind, aim, standing), course), leaving & ~standing
    if duty is not None:
        course, leaving = select(duty.pressing, duty.course, course), leaving | duty.pressing
    # A dodge in the middle of a break could slide it back into the target's path.
    dodging = (mind.jink > 0) & ~(mind.breaking & (view.closing > 0))
    slide = select(dodging, mind.dodge, course.slide) * jnp.where(standing, 1.0, habits.sidestep)
    nose = select(turning_back, way_back(view), course.nose)
    if duty is not None:
        veering = duty.veer.dot(duty.veer) > 0
        nose, slide = nose.unit() + duty.veer, select(veering, duty.veer, slide)
    nose = off_for_slip(nose, slide, view, seconds)
    boost = jnp.where(turning_back, -1.0, course.boost)
    return Course(nose, course.throttle, slide, boost), ~(leaving | swinging | turning_back)


def attack(mind: Mind, view: View, habits: Habits, aim: Vec3, jousting: Array, swinging: Array) -> Course:
    """Close on the target a little faster than it moves away, and not down its guns."""
    eagerness = jnp.clip(view.target.distance / jnp.maximum(habits.hang_back, 1.0) - 1, -1.0, 1.0)
    speed = view.target_velocity.dot(view.target.direction) + OVERTAKE * eagerness
    # Out of range it loses no time, and it boosts after a target that outruns full throttle.
    throttle = jnp.maximum(speed / view.flight.top_speed, view.target.distance > jnp.minimum(view.gun.reach, GUNFIGHT))
    return Course(
        nose=aim + mind.side * jnp.where(swinging, SWING_WIDE, 0.0),
        throttle=jnp.clip(throttle, jnp.where(habits.hang_back > 0, 0.0, SLOWEST), 1.0),
        slide=mind.side * jnp.where(jousting & ~swinging, 1.0, 0.0),
        boost=jnp.where(throttle > 1.1, 1.0, -1.0),
    )


def get_clear(mind: Mind, view: View, habits: Habits) -> Course:
    """Across the line of fire and a little away, then well away once the pass is over or too tight."""
    passing = (view.closing > 0) & (view.target.distance > CROWDED)
    fleeing = (mind.retreat > 0) | ((mind.chased > HOUNDED) & habits.retreats)
    # A showy pilot turns back in for as long as it would still miss by a safe margin.
    miss = closest_approach(view.target.direction * view.target.distance, view.target.velocity, SHAVE_SECONDS)
    shaving = habits.showy & (view.closing > 0) & (miss.dot(miss) > SHAVE**2) & ~fleeing
    return Course(
        nose=mind.side - view.target.direction * jnp.where(shaving, -4.0, jnp.where(passing, 0.1, 1.0)),
        throttle=jnp.where(fleeing, 1.0, OPENING_THROTTLE),
        slide=mind.side * ((view.closing > 0) & ~shaving),
        boost=jnp.where(fleeing & (view.target.distance < GUNFIGHT), 1.0, -1.0),
    )


def back_off(course: Course, mind: Mind, aim: Vec3, breaking: Array) -> Course:
    """Full reverse draws out the charge, and a break is then a strafe across it with the guns still on."""
    astern = jnp.full_like(course.throttle, -1.0)
    return Course(select(breaking, aim, course.nose), astern, select(breaking, mind.side, course.slide), boost=astern)


def off_for_slip(nose: Vec3, slide: Vec3, view: View, seconds: float) -> Vec3:
    """Point off by as much as this decision's strafe will throw the next round."""
    change = slide * view.flight.strafe_speed - view.flight.velocity
    share = share_within(change.y, change.z, view.flight.grip * seconds)
    return nose - Vec3(jnp.zeros_like(share), change.y * share, change.z * share) * (1 / (GAIN * view.gun.round_speed))


def near_the_edge(view: View, habits: Habits) -> Array:
    flight = view.flight
    outward = jnp.maximum(-flight.velocity.dot(view.arena.centre.unit()), 0.0)
    turning_and_braking = outward * (1.5 / flight.turn_rate + flight.velocity.length() / jnp.maximum(flight.grip, 1.0))
    return view.arena.margin < lerp(*EDGE_MARGIN, habits.sidestep) + turning_and_braking


def way_back(view: View) -> Vec3:
    """Carve toward the centre. Pointing straight at it would leave only the weak main drive to stop the slide."""
    track = view.flight.velocity.unit()
    return track + view.arena.centre.across(track).unit()


def steer(nose: Vec3, view: View, tracking: Array, seconds: float) -> tuple[Array, Array]:
    """Pitch and yaw that bring the nose round, and keep pace with a target that is being tracked."""
    off = jnp.sqrt(nose.y**2 + nose.z**2 + TINY)
    # Close to the angle itself near the nose, and full stick anywhere behind the beam.
    rate = GAIN / seconds / jnp.maximum(nose.x, 0.5 * off)
    pitch = -nose.z * rate + jnp.where(tracking, view.target.sweep_pitch, 0.0)
    yaw = nose.y * rate + jnp.where(tracking, view.target.sweep_yaw, 0.0)
    yaw = jnp.where((nose.x < 0) & (off < 1e-3), view.flight.turn_rate, yaw)  # dead astern: either way will do
    stick = 1.0 / jnp.maximum(view.flight.turn_rate, jnp.sqrt(pitch**2 + yaw**2))
    return pitch * stick, yaw * stick


def has_a_shot(aim: Vec3, view: View) -> Array:
    target, gimbal = view.target, view.gimbal
    outline = target.radius / (target.distance + 1.0)
    arc = jnp.where(view.gun.reload > SLOW_GUN, 0.7 * outline, outline + FIRING_ARC)
    # A gimbal does its own aiming; a fixed gun is only as good as the pilot's.
    error = select(gimbal.cone > 0, target.lead - gimbal.barrel, aim)
    lined_up = (target.present > 0) & (aim.x > 0) & (error.y**2 + error.z**2 < arc**2)
    return lined_up & (target.distance < view.gun.reach) & (view.gun.heat < TOO_HOT)
