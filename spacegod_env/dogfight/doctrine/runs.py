"""The scripted pilot's run on a capital: approach, dive, pass, break, and come round from a new side."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3, lerp
from spacegod_env.dogfight.doctrine.arms import pressed
from spacegod_env.dogfight.doctrine.habits import Habits
from spacegod_env.dogfight.doctrine.teamwork import Course
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.missiles import Launch
from spacegod_env.dogfight.runs import WeakPointButton

PHASES = APPROACH, DIVE, BREAK = range(3)
ENTRY = 3400.0  # m out from the weak point at which a dive begins
ASIDE = 0.45  # tangent of the angle, off the opening, from which each run comes in
LINED_UP, SHUT = 0.75, 0.45  # cosines off the opening
ROOM_TO_DIVE, CLEAR = 1300.0, 1800.0  # m from the plating
PULL_OUT = 250.0, 1.6  # m from the plating, and s at the speed at which it closes
BERTH = 1500.0  # m from the plating at which an approach begins to bend round the hull
PATIENCE = 0.0, 30.0  # s within reach for which a rookie and an ace work round to the opening
IN_REACH = 6000.0  # m


@pytree
class Run:
    """All float32."""

    phase: Array
    side: Array  # 1 or -1
    waited: Array  # s within reach since the last dive


def first_run() -> Run:
    return Run(jnp.float32(APPROACH), jnp.float32(1), jnp.float32(0))


def impatient(run: Run, habits: Habits) -> Array:
    return run.waited >= lerp(*PATIENCE, habits.composure)


def next_phase(run: Run, view: View, habits: Habits) -> Array:
    status, hasty = view.run, impatient(run, habits)
    in_sight = status.open > 0  # or the hull itself is in the way
    dives = (status.gap > ROOM_TO_DIVE) & ((status.open > LINED_UP) | (hasty & in_sight))
    spent = (view.torpedo.reloading > 0) & (view.torpedo.reach > 0) & (status.gap < ENTRY / 2)
    ends = spent | ((status.open < SHUT) & ~hasty) | ~in_sight
    going_on = [
        jnp.where(dives, DIVE, APPROACH),
        jnp.where(ends, BREAK, DIVE),
        jnp.where(status.gap > CLEAR, APPROACH, BREAK),
    ]
    return jnp.select([run.phase == phase for phase in PHASES], going_on).astype(jnp.float32)


def fly_the_phase(run: Run, phase: Array, view: View, seconds: float) -> tuple[Run, Array, Course]:
    """Its memory, whether the run sets the course (in a dive the guns do), and that course. It always pulls out."""
    status = view.run
    sinking = jnp.maximum(view.target.velocity.dot(status.away), 0.0)
    phase = jnp.where(status.gap < PULL_OUT[0] + PULL_OUT[1] * sinking, BREAK, phase)
    anew = (run.phase == BREAK) & (phase != BREAK)
    waited = jnp.where(anew, 0.0, run.waited + seconds * (status.gap < IN_REACH))
    run = select(status.engaged > 0, Run(phase, jnp.where(anew, -run.side, run.side), waited), first_run())
    entry = (
        view.target.direction * view.target.distance
        + (status.opening + status.abeam * (ASIDE * run.side)).unit() * ENTRY
    )
    toward, crowded = entry.unit(), jnp.clip(2 - status.gap / BERTH, 0.0, 1.5)
    approach = toward + status.away * (crowded * (jnp.maximum(-toward.dot(status.away), 0.0) + 0.1))
    passing = Vec3.full((), x=1.0, y=0.01).across(status.away).unit() + status.away
    one = jnp.ones_like(phase)
    course = Course(
        select(phase == BREAK, passing, approach), one, Vec3.full(()), boost=jnp.where(status.gap < IN_REACH, one, -one)
    )
    return (
        run,
        (status.engaged > 0) & (phase != DIVE),
        replace(course, slide=select(phase == BREAK, status.away, course.slide)),
    )


def on_the_run(in_the_vee: Array, station: Course, pressing: Array, course: Course, view: View) -> tuple[Array, Course]:
    """Whether the vee or the run sets the course, and that course. A squadron spreads out as it comes within reach."""
    in_the_vee &= (view.run.engaged == 0) | (view.run.gap > IN_REACH)
    return in_the_vee | pressing, select(in_the_vee, station, course)


def pick_a_weak_point(view: View, settles: Array) -> WeakPointButton:
    """A pilot that `settles` takes any that it can see. Otherwise a bomber wants the vent."""
    another = jnp.where(settles, view.run.open <= 0, (view.torpedo.left > 0) & (view.run.reactor == 0))
    return WeakPointButton(pressed(another & (view.run.engaged > 0)))


def held_for_the_dive(orders: dict[str, Any], pressing: Array) -> dict[str, object]:
    """Nothing is launched on the way round."""
    return {kind: Launch(jnp.where(pressing, -1.0, orders[kind].fire)) for kind in ("missile", "torpedo")}
