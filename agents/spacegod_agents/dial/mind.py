"""What the learned pilot can decide, and what it remembers."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import Layout, button, lever
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import LONG_AGO, Seat
from spacegod_env.dogfight.doctrine.arms import ATTACKING, CHASING, EVEN, MENDING, RUNNING
from spacegod_env.dogfight.doctrine.routines import Routine, unread
from spacegod_env.dogfight.doctrine.runs import Run, first_run
from spacegod_env.dogfight.wings import AT_WILL

NOSES = LEAD, LOCK, WIDE, ACROSS, AWAY, HOME = range(6)
PIPS = (EVEN, ATTACKING, (4, 2, 0), CHASING, RUNNING, MENDING)
UNDRAWN = 2.0
SLOWEST_REACTION = 3  # decisions, at skill 0


@pytree
class Intent:
    """All zeros is a pilot that only points at its target."""

    nose: Array = lever("at the lead point, at the target, wide of it, across it, away, or home", tuple(NOSES))
    anticipation: Array = lever("share of the target's present push to aim off for", (-0.4, 0.0, 0.4, 0.8))
    throttle: Array = lever("speed ahead", (-1.0, 0.0, 0.35, 0.6, 1.0))
    slide: Array = lever("strafe toward its open side", (-1.0, 0.0, 1.0))
    sidle: Array = lever("strafe at right angles to that", (-1.0, 0.0, 1.0))
    boost: Array = button("light the afterburner")
    fire: Array = button("take any shot that is lined up")
    launch: Array = button("launch a missile or, with none left, a torpedo")
    flare: Array = button("throw a flare")
    power: Array = lever("how to share the pips", tuple(range(len(PIPS))))
    switch: Array = button("target the foe nearest the nose")


INTENTS = Layout.of(intent=Intent)


@pytree
class Duties:
    obeying: Array  # the wing's order, as it has so far taken it in
    dawdled: Array  # s since a new one was given
    since_review: Array  # s since it took its assigned foe


@pytree
class Mind:
    """All float32, so that an exported pilot's memory is one vector."""

    form: Array  # from -1 on a bad day to 1 on a good one; UNDRAWN until its first decision
    routine: Routine
    wander: Array  # (2,) error in the aim's pitch and yaw, in units of its spread
    since_launch: Array  # s
    since_decoy: Array  # s since the target's flare was last seen burning
    pending: Array  # (SLOWEST_REACTION, intents) its last decisions, newest first
    duties: Duties | None  # None where it has no wing
    run: Run | None = None  # None where there are no capitals


def fresh_mind(seat: Seat) -> Mind:
    zero, never = jnp.float32(0), jnp.float32(LONG_AGO)
    pending = jnp.zeros((SLOWEST_REACTION, len(INTENTS)), jnp.float32)
    duties = Duties(zero + AT_WILL, zero, zero) if "wing" in dict(seat.action.systems) else None
    run = first_run() if "weak_point" in dict(seat.action.systems) else None
    return Mind(zero + UNDRAWN, unread(), jnp.zeros(2, jnp.float32), never, never, pending, duties, run)
