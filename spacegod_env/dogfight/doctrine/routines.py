"""Learning a target's routine during the fight.

A weave or a corkscrew repeats, so each push follows from the two before it by a rule with two numbers in it.
The pilot fits those by least squares as it watches, and aims at where the rule says that the target will be.
It begins each fight, and each new target, knowing nothing.
"""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.doctrine.view import View

DOUBT = 2e6  # (m/s²)² of evidence that it takes to half believe a pattern: some seconds of hard weaving
RECALL = 0.995  # share of the evidence that is left one decision later
IMPLAUSIBLE = 2500.0  # m/s²; a push like this is a first sight or a collision
LOOK_AHEAD = 5  # decisions


@pytree
class Routine:
    """Vectors are in the pilot's own frame at the last decision."""

    velocity: Vec3  # m/s, the target's
    push: Vec3  # m/s² that its turning did not explain
    trend: Vec3  # the push, less the one before
    evidence: tuple[Array, ...]  # sums of push², push·trend, trend², next·push and next·trend


def unread() -> Routine:
    nothing = Vec3.full(())
    return Routine(Vec3.full((), x=1e4), nothing, nothing, (jnp.float32(0),) * 5)


def watch(routine: Routine, view: View, seconds: float) -> Routine:
    remembered = routine.velocity, routine.push, routine.trend
    velocity, last, trend = fenced(lambda: [view.carried(vector, seconds) for vector in remembered])()
    push = fenced(lambda: (view.target_velocity - velocity) * (1 / seconds) - view.target_turning)()
    push = fenced(lambda: push * (push.dot(push) < IMPLAUSIBLE**2))()
    seen = last.dot(last), last.dot(trend), trend.dot(trend), push.dot(last), push.dot(trend)
    evidence = tuple(RECALL * old + new for old, new in zip(routine.evidence, seen, strict=True))
    return Routine(view.target_velocity, push, push - last, evidence)


def fitted(routine: Routine) -> tuple[Array, Array]:
    """The next push, as so much of the last one and so much of its trend."""
    pushes, both, trends, by_push, by_trend = routine.evidence
    pushes, trends = pushes + DOUBT, trends + DOUBT
    scale = 1 / (pushes * trends - both**2)
    return (by_push * trends - by_trend * both) * scale, (by_trend * pushes - by_push * both) * scale


def swerve(routine: Routine, ahead: Array, seconds: float) -> Vec3:
    """Metres by which the routine will have moved the target `ahead` seconds from now."""
    of_push, of_trend = fenced(_swerve_shares)(*fenced(fitted)(routine), ahead, seconds)
    return routine.push * of_push + routine.trend * of_trend


def _swerve_shares(keep: Array, follow: Array, ahead: Array, seconds: float) -> list[Array]:
    shares, zero, one = [], jnp.zeros_like(keep), jnp.ones_like(keep)
    for push, trend in (one, zero), (zero, one):
        moved = zero
        for step in range(LOOK_AHEAD):
            coming = keep * push + follow * trend
            push, trend = coming, coming - push
            moved += push * seconds * jnp.maximum(ahead - (step + 0.5) * seconds, 0.0)
        shares.append(moved)
    return shares
