"""How the learned pilot's decisions reach the controls: late, with an unsteady aim, and never into a collision.

The hands have the scripted pilot's habits at the same skill: its wander, its share of the lead and of full strafe,
and its discipline in a wing.
"""

from dataclasses import replace
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_agents.dial.mind import INTENTS, LOCK, PIPS, SLOWEST_REACTION, Duties, Intent, Mind
from spacegod_agents.dial.runs import RunIntent, by_the_book, held_to_its_skill
from spacegod_agents.dial.senses import open_side
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3, lerp
from spacegod_env.dogfight.contacts import Blip
from spacegod_env.dogfight.craft import CRAFT, craft
from spacegod_env.dogfight.doctrine import runs, teamwork
from spacegod_env.dogfight.doctrine.arms import pressed, shift_toward
from spacegod_env.dogfight.doctrine.flying import SWING_WIDE, aim_point, has_a_shot, helm_for, off_for_slip, way_back
from spacegod_env.dogfight.doctrine.habits import Habits, habits_at
from spacegod_env.dogfight.doctrine.tactics import wandered
from spacegod_env.dogfight.doctrine.teamwork import Course, Wingman
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.flares import FlareButton
from spacegod_env.dogfight.guns import Trigger
from spacegod_env.dogfight.missiles import Launch
from spacegod_env.dogfight.power import output
from spacegod_env.dogfight.targets import Selector
from spacegod_env.flight.instruments import PILOT

T = TypeVar("T")

SECONDS = PILOT.period
EARLY = 0.003  # s off each wait, so that none ends right on a decision, where two runtimes could round it apart
FAMILIAR = max(craft(name).figures["top_speed"] for name in CRAFT)  # m/s


@pytree
class Plan:
    """An intent in the ship's own frame, in numbers that can be blended with the next one's."""

    course: Course
    aim: Vec3
    tracking: Array  # 1 with the nose held on the target
    pips: tuple[Array, ...]
    intent: Intent


def carry_out(
    mind: Mind, view: View, intent: Array, skill: Array, tremor: Array, seat: Seat, on_a_run: RunIntent | None = None
) -> tuple[Array, Mind]:
    """The seat's action for the settings of INTENTS. `tremor` is two draws from 0 to 1."""
    habits, decisions = habits_at(skill), jnp.concatenate([intent[None], mind.pending])
    mind = replace(mind, wander=wandered(mind.wander, (tremor - 0.5) * 12**0.5))
    plan = fenced(react)(decisions, mind, view, habits, skill)
    course, tracking = hold_back(plan.course, view, skill), plan.tracking > 0.5
    duties, calls, run, launch = mind.duties, dict[str, object](), mind.run, plan.intent.launch > 0
    if run is not None:
        on_a_run = (
            by_the_book(run, view, habits) if on_a_run is None else held_to_its_skill(on_a_run, run, view, habits)
        )
        run, working_round, way_round = runs.fly_the_phase(run, on_a_run.phase, view, SECONDS)
        dive = Course(view.target.direction, on_a_run.throttle, course.slide * 0.0, on_a_run.boost)
        running = dive, ~working_round, ~working_round & (on_a_run.launch > 0)
        course, tracking, launch = select(view.run.engaged > 0, running, (course, tracking, launch))
    if duties is not None:
        duties, (in_formation, station), calls = serve_the_wing(duties, view, habits, plan.intent.switch, skill)
        if run is not None and on_a_run is not None:
            in_formation, station = runs.on_the_run(in_formation, station, working_round, way_round, view)
            calls["weak_point"] = runs.pick_a_weak_point(view, on_a_run.settle > 0)
        course, tracking = select(in_formation, station, course), tracking & ~in_formation
    course = fenced(guard)(course, view, duties is not None)
    course = replace(course, nose=off_for_slip(course.nose, course.slide, view, SECONDS))
    launches = launch & (view.lock.progress >= 1)
    orders = {
        "helm": helm_for(course, view, tracking, SECONDS),
        "gun": Trigger(pressed(((plan.intent.fire > 0) | (view.run.engaged > 0)) & has_a_shot(plan.aim, view))),
        "missile": Launch(pressed(launches)),
        "torpedo": Launch(pressed(launches & (view.missile.left == 0))),
        "flare": FlareButton(pressed(plan.intent.flare > 0)),
        "power": shift_toward(plan.pips, view.power),
    }
    since_launch = jnp.where(launches, 0.0, mind.since_launch) + SECONDS
    mind = replace(mind, pending=decisions[:-1], since_launch=since_launch, duties=duties, run=run)
    return jnp.stack(seat.action.write(orders | calls)), mind


def react(decisions: Array, mind: Mind, view: View, habits: Habits, skill: Array) -> Plan:
    """The plan of a moment ago, which falls between two decisions."""
    delay = SLOWEST_REACTION * (1 - skill)
    aim = fenced(aim_point)(mind.routine, (mind.wander[0], mind.wander[1]), view, habits, SECONDS)
    side, whole = fenced(open_side)(view), jnp.floor(delay)
    newer, older = (
        lay_out(INTENTS.read("intent", Intent, _pick(age, list(decisions))), aim, side, mind, view, habits, skill)
        for age in (whole, whole + 1)
    )
    plan: Plan = jax.tree.map(lambda new, old: lerp(new, old, delay - whole), newer, older)
    return plan


def lay_out(intent: Intent, aim: Vec3, side: Vec3, mind: Mind, view: View, habits: Habits, skill: Array) -> Plan:
    target, zero = view.target, jnp.zeros_like(side.x)
    ahead = target.distance / view.gun.round_speed + SECONDS
    aim += mind.routine.push * (intent.anticipation * habits.lead * 0.5 * ahead**2 / (target.distance + 1.0))
    out = Vec3(zero + 1, 0.3 * side.y, 0.3 * side.z).across(target.direction).unit()
    # A slow hand lets a break overshoot: pulling it back, just before turning away, would be a twitch.
    across = out - target.direction * jnp.maximum(0.1, -target.direction.x * (1 - skill))
    noses = aim, target.direction, aim + out * SWING_WIDE, across, out - target.direction
    slide = (side * intent.slide + Vec3(zero, -side.z, side.y) * intent.sidle).at_most(1.0)
    return Plan(
        course=Course(
            _pick(intent.nose, [*noses, way_back(view)]), intent.throttle, slide * habits.sidestep, intent.boost
        ),
        aim=aim,
        tracking=zero + (intent.nose <= LOCK),
        pips=_pick(intent.power, [tuple(zero + count for count in pips) for pips in PIPS]),
        intent=intent,
    )


def hold_back(course: Course, view: View, skill: Array) -> Course:
    """A beginner flies a hot ship no faster than the roster's fastest, because flat out it could hit nothing."""
    unpowered = view.flight.top_speed / output(view.power.engines, craft("fighter").figures)
    share = lerp(FAMILIAR / jnp.maximum(unpowered, FAMILIAR), 1.0, skill**4)
    return replace(course, throttle=course.throttle * share, slide=course.slide * share)


def guard(course: Course, view: View, in_a_wing: bool) -> Course:
    """A backstop: it strafes flat out from any ship that would pass too close, and keeps its guns where they are."""
    if not in_a_wing:
        foe = view.target
        view = replace(view, foe_1=Blip(foe.present, foe.direction, foe.distance, foe.velocity, view.facing, foe.hull))
    veer = teamwork.keep_clear(view)
    veer = Vec3(jnp.zeros_like(veer.x), veer.y, veer.z).unit()
    return replace(course, slide=select(veer.dot(veer) > 0, veer, course.slide))


def serve_the_wing(
    duties: Duties, view: View, habits: Habits, switch: Array, skill: Array
) -> tuple[Duties, tuple[Array, Course], dict[str, object]]:
    """It takes and gives orders as the scripted pilot does, with a lag and a discipline that follow its skill."""
    lag, discipline = lerp(*teamwork.LAG[::-1], skill) - EARLY, lerp(*teamwork.DISCIPLINE, skill)
    wingman = Wingman(lag, discipline, **vars(duties), pace=view.wing.lead_velocity, drift=Vec3.full(()))
    wingman = teamwork.take_orders(wingman, view, replace(habits, review=habits.review - EARLY), SECONDS)
    at_will = (view.wing.attack + view.wing.cover == 0) | (view.wing.leads > 0)
    sights = Selector(nearest=pressed((switch > 0) & at_will), assigned=pressed(wingman.since_review == 0))
    calls = {"sights": sights, "wing": teamwork.give_orders(view, habits)}
    duties = Duties(wingman.obeying.astype(jnp.float32), wingman.dawdled, wingman.since_review)
    return duties, teamwork.keep_station(wingman, view), calls


def _pick(index: Array, options: list[T]) -> T:
    chosen = options[0]
    for place, option in enumerate(options[1:], 1):
        chosen = select(index >= place, option, chosen)
    return chosen
