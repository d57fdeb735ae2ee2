"""Race: fly a course of rings that bends in three dimensions."""

from dataclasses import dataclass
from math import sqrt

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.frames import Landmark
from spacegod_env.core.params import Params, figures, tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Axes, Quat, Vec3
from spacegod_env.flight.panel import Panel
from spacegod_env.flight.state import Body
from spacegod_env.flight.tasks.racer import NextRing, race
from spacegod_env.flight.tasks.trial import Pace, Script, Trial, Trip

RINGS = 6
LOST = 3.0  # legs from the next ring at which a racer is out


@pytree
class Course:
    rings: Array = tunable("rings to pass", "", 1, 1000)
    leg: Array = tunable("distance between rings", "m", 50, 100_000)
    ring_radius: Array = tunable("radius of a ring", "m", 1, 20_000)
    bend: Array = tunable("how sharply the course turns; 1 is 60° on average", "", 0, 10)


@pytree
class Gate:
    """The ring that a racer must pass next. Later ones are dealt from the dice as it gets to them."""

    centre: Vec3  # (slots, envs) m
    facing: Vec3  # its axis, along the leg that leads to it
    onward: Vec3  # the direction of the leg after it
    passed: Array  # (slots, envs) rings behind the racer
    dice: Dice  # (slots, envs), the same for every slot at the same ring


@dataclass(frozen=True)
class Race(Trial):
    game = "race"
    weights = {"result": 1.0, "progress": 6.0, "merit": 1.0}  # noqa: RUF012 (a ClassVar of Trial)
    setting = (Course,)
    sights = {"ring": NextRing}  # noqa: RUF012

    def laid_out(self, pace: Pace) -> dict[str, float]:
        leg = max(3 * pace.top_speed, 2 * pace.length, 4 * pace.top_speed / pace.turn_rate)
        return {"rings": RINGS, "leg": leg, "ring_radius": max(0.05 * leg, pace.beam), "bend": 1.0}

    def seconds_allowed(self, pace: Pace) -> float:
        leg = self.laid_out(pace)["leg"]
        return RINGS * (2 * leg / pace.top_speed + 3 * sqrt(leg / pace.thrust) + pace.flip)

    def doctrine(self, skill: float) -> Controller:
        return Script(np.float32(skill), self.seat, race)

    def set_out(self, params: Params, dice: Dice) -> tuple[Body, Gate]:
        """At rest, with the first ring somewhere ahead."""
        course, shape = figures(Course, params), params["arm"].shape
        ahead, origin, zero = Vec3.full(shape, x=1.0), Vec3.full(shape), jnp.zeros(shape, jnp.float32)
        dice = jax.tree.map(lambda words: jnp.broadcast_to(words, shape), dice.deal("course", 1))
        start = Gate(origin, ahead, _bent(ahead, dice, course), zero - 1, dice.next())
        return Body(origin, origin, Quat(zero + 1, zero, zero, zero), origin, zero + 1), _following(start, course)

    def judge(self, goal: Gate, before: Body, after: Body, params: Params) -> tuple[Body, Gate, Array, Array]:
        course = figures(Course, params)
        through = flew_through(before.position - goal.centre, after.position - goal.centre, goal.facing, course)
        goal = only_if(through.any(), lambda gate: select(through, _following(gate, course), gate), goal)
        away = goal.centre - after.position
        return after, goal, goal.passed >= course.rings, away.dot(away) > (LOST * course.leg) ** 2

    def progress(self, goal: Gate, body: Body, params: Params) -> Array:
        course = figures(Course, params)
        left = jnp.minimum((goal.centre - body.position).length() / course.leg, LOST)
        return (goal.passed + LOST - left) / (jnp.ceil(course.rings) + LOST - 1)

    def merit(self, trip: Trip, params: Params) -> Array:
        """A half for ten seconds a ring."""
        return params["rings"] / (params["rings"] + trip.seconds / 10)

    def landmarks(self, trip: Trip, params: Params) -> dict[str, Landmark]:
        gate, course = trip.goal, figures(Course, params)
        return {
            kind: Landmark(ring.centre, ring.facing, jnp.where(ring.passed < course.rings, course.ring_radius, 0.0))
            for kind, ring in {"ring": gate, "later_ring": _following(gate, course)}.items()
        }

    def sighted(self, trip: Trip, panel: Panel, axes: Axes, params: Params) -> dict[str, object]:
        gate, course, zero = trip.goal, figures(Course, params), jnp.zeros_like(trip.seconds)
        offset = fenced(axes.to_own)(gate.centre - trip.craft.body.position)
        ring = NextRing(
            direction=offset * (1 / offset.length()),
            distance=offset.length(),
            facing=axes.to_own(gate.facing),
            onward=axes.to_own(gate.onward),
            radius=zero + course.ring_radius,
            leg=zero + course.leg,
            left=course.rings - gate.passed,
        )
        return {"ring": ring}


@fenced
def flew_through(start: Vec3, end: Vec3, facing: Vec3, course: Course) -> Array:
    """Whether the line from `start` to `end`, relative to a ring's centre, crosses its disc either way."""
    before, after = start.dot(facing), end.dot(facing)
    # Where it meets the plane, scaled by `before - after` to spare a division.
    crossing = end * before - start * after
    return ((before < 0) != (after < 0)) & (crossing.dot(crossing) <= (course.ring_radius * (before - after)) ** 2)


@fenced
def _bent(direction: Vec3, dice: Dice, course: Course) -> Vec3:
    return (direction + fenced(Dice.scatter)(dice, "bend").across(direction) * (1.7 * course.bend)).unit()


def _following(gate: Gate, course: Course) -> Gate:
    centre = gate.centre + gate.onward * course.leg
    return Gate(centre, gate.onward, _bent(gate.onward, gate.dice, course), gate.passed + 1, gate.dice.next())
