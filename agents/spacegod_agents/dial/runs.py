"""The learned pilot's runs on capitals. A second network decides them, so they take nothing from its dogfighting."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import Layout, button, lever, reading
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.dogfight.doctrine.arms import pressed
from spacegod_env.dogfight.doctrine.habits import Habits
from spacegod_env.dogfight.doctrine.runs import BREAK, DIVE, ENTRY, PHASES, Run, impatient, next_phase
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.flight.instruments import PILOT


@pytree
class RunIntent:
    phase: Array = lever("work round to the opening, dive, or break away", tuple(PHASES))
    throttle: Array = lever("speed in a dive", (0.35, 0.7, 1.0))
    boost: Array = button("light the afterburner")
    launch: Array = button("launch, with a lock")
    settle: Array = button("take any weak point that is in sight, and not wait for the vent")


@pytree
class RunCues:
    open: Array = reading("cosine of the angle between the opening and its line to us")
    opening: Array = reading("rate at which that grows", "1/s", scale=0.1, low=-3, high=3)
    reactor: Array = reading("1 if the weak point is the vent", low=0)
    gap: Array = reading("distance to the plating", "m", scale=3000, low=0, high=4)
    distance: Array = reading("to the weak point", "m", scale=3000, low=0, high=4)
    closing: Array = reading("speed at which that shrinks", "m/s", scale=300, low=-3, high=3)
    ahead: Array = reading("cosine of the angle from the nose to it")
    field: Array = reading("the field over it", low=0)
    lock: Array = reading("progress of the lock", low=0)
    ready: Array = reading("1 with a torpedo ready", low=0)
    reloading: Array = reading("time until the next is", "s", scale=20, low=0, high=2)
    torpedoes: Array = reading("torpedoes left", scale=2, low=0, high=2)
    missiles: Array = reading("missiles left", scale=4, low=0, high=2)
    flak: Array = reading("point defence falling on it", "points/s", scale=20, low=0, high=4)
    hull: Array = reading("share of its hull left", low=0)
    shield: Array = reading("share of its shield left", low=0)
    boost: Array = reading("share of its boost left", low=0)
    hunted: Array = reading("foes whose target it is", low=0, high=3)
    foe: Array = reading("distance to the nearest; 3 with none", "m", scale=2000, low=0, high=3)
    diving: Array = reading("1 in a dive", low=0)
    breaking: Array = reading("1 in a break", low=0)
    waited: Array = reading("time within reach since its last dive", "s", scale=20, low=0, high=3)


RUN_INTENTS = Layout.of(run=RunIntent)
RUN_SEAT = Seat(PILOT, Layout.of(cues=RunCues), RUN_INTENTS)  # the network's own


def sense_the_run(run: Run, view: View) -> Array:
    status, target = view.run, view.target
    cues = RunCues(
        open=status.open,
        opening=-target.velocity.across(target.direction).dot(status.opening) / (target.distance + 1.0),
        reactor=status.reactor,
        gap=status.gap,
        distance=target.distance,
        closing=view.closing,
        ahead=target.direction.x,
        field=target.shield,
        lock=view.lock.progress,
        ready=(view.torpedo.left > 0) & (view.torpedo.reloading <= 0),
        reloading=view.torpedo.reloading,
        torpedoes=view.torpedo.left,
        missiles=view.missile.left,
        flak=status.flak,
        hull=view.health.hull,
        shield=view.health.shield,
        boost=view.flight.boost,
        hunted=view.odds.hunters,
        foe=jnp.where(view.foe_1.present > 0, view.foe_1.distance, jnp.inf),
        diving=run.phase == DIVE,
        breaking=run.phase == BREAK,
        waited=run.waited,
    )
    return jnp.stack(RUN_SEAT.observation.write({"cues": cues}))


def by_the_book(run: Run, view: View, habits: Habits) -> RunIntent:
    """The scripted pilot's run, which a dial flies until it has learned its own."""
    one = jnp.ones_like(run.phase)
    return RunIntent(
        next_phase(run, view, habits),
        one,
        one,
        jnp.where(view.target.distance < ENTRY, one, -one),
        pressed(impatient(run, habits)),
    )


def held_to_its_skill(intent: RunIntent, run: Run, view: View, habits: Habits) -> RunIntent:
    """Short of an ace, a pilot whose patience has run out goes by the book."""
    return select(impatient(run, habits) & jnp.less(habits.composure, 1), by_the_book(run, view, habits), intent)
