"""How the scripted pilot spends its missiles and flares, and shares its power."""

from collections.abc import Sequence
from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import LONG_AGO
from spacegod_env.core.stages import fenced
from spacegod_env.dogfight.doctrine.habits import GUNFIGHT, Habits
from spacegod_env.dogfight.doctrine.tactics import Mind, stands_to_a_charge
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.flares import FlareButton
from spacegod_env.dogfight.missiles import Launch
from spacegod_env.dogfight.power import Pips, PowerShift

LAUNCH_WINDOW = (300.0, 0.8)  # from so many metres, to this share of the missile's reach
LOOSE_INTERVAL, AIMED_INTERVAL = 3.0, 0.45  # s between launches: on a whim, and into an opening
LOW_SHIELD = 0.3
DESPERATE = 0.5  # share of hull below which it holds nothing back
FLARE_GAP = 5.0  # s after a flare dies in which a missile arrives before the next can be thrown
LOCK_TIME, COMING_ROUND = 1.5, 1.0  # s that it allows for a lock, and for getting its nose on first
LOCK_ROOM, OPENING = 1200.0, 20.0  # m that it opens for a lock, so long as the range grows by these m/s
PURSUED = 0.45  # s of being chased after which the pips go to the engines

ATTACKING, CHASING, RUNNING, MENDING, EVEN = (4, 0, 2), (2, 0, 4), (0, 2, 4), (0, 4, 2), (2, 2, 2)


@pytree
class Arms:
    since_launch: Array  # s
    since_decoy: Array  # s since the target's flare was last seen burning
    warned: Array  # s for which a missile has been homing on it


def unfired() -> Arms:
    return Arms(jnp.float32(LONG_AGO), jnp.float32(LONG_AGO), jnp.float32(0))


def room_for_a_lock(arms: Arms, view: View, habits: Habits) -> Habits:
    """A run from 700 m is over before a lock builds, so a pilot that has drawn a flare opens further.

    It turns in as soon as the range stops opening: to run on from a chaser would waste the gap.
    """
    waiting = habits.baits & (view.missile.left > 0) & (arms.since_decoy < FLARE_GAP - LOCK_TIME)
    room = jnp.where(waiting & (view.closing < -OPENING), LOCK_ROOM, 0.0)
    return replace(habits, reopen=jnp.maximum(habits.reopen, room))


def work_the_arms(
    arms: Arms, mind: Mind, view: View, habits: Habits, seconds: float
) -> tuple[Arms, Array, dict[str, object]]:
    """Its memory, whether it is seeking a lock, and its orders."""
    seeking, launches = fenced(time_the_launch)(arms, view, habits)
    missile_first = view.missile.left > 0
    orders = {
        "missile": Launch(pressed(launches)),
        "torpedo": Launch(pressed(launches & ~missile_first)),
        "flare": FlareButton(pressed(wants_a_flare(arms, view, habits))),
        "power": shift_toward(share_the_power(mind, view, habits), view.power),
    }
    arms = Arms(
        since_launch=jnp.where(launches, 0.0, arms.since_launch) + seconds,
        since_decoy=jnp.where(view.lock.decoy > 0, 0.0, arms.since_decoy + seconds),
        warned=jnp.where(view.incoming.present > 0, arms.warned + seconds, 0.0),
    )
    return arms, seeking, orders


def time_the_launch(arms: Arms, view: View, habits: Habits) -> tuple[Array, Array]:
    """Whether to go for a lock, and whether to launch now."""
    rack, target, decoy = select(view.missile.left > 0, view.missile, view.torpedo), view.target, view.lock.decoy
    able = (rack.left > 0) & (target.distance > LAUNCH_WINDOW[0]) & (target.distance < LAUNCH_WINDOW[1] * rack.reach)
    exposed = (target.shield < LOW_SHIELD) | (view.health.hull < DESPERATE) | jnp.logical_not(habits.holds_missiles)
    torpedo = view.missile.left == 0  # no craft's shield stops one, and few flares do
    # No flare can stop a missile just after one has died, and none is coming if the last launch drew none.
    opening = habits.baits & ((arms.since_decoy < FLARE_GAP) | (arms.since_launch < LOOSE_INTERVAL))
    bait = habits.baits & (rack.left > 1.5) & (arms.since_launch > LOOSE_INTERVAL)
    due = jnp.where(
        opening, arms.since_launch > AIMED_INTERVAL, bait | ((exposed | torpedo) & (arms.since_launch > LOOSE_INTERVAL))
    )
    # A rookie fires straight into a burning flare.
    wary = (decoy > 0) & (habits.holds_missiles | habits.baits) & ~torpedo
    launches = able & due & ~wary & (view.lock.progress >= 1) & (rack.reloading <= 0)
    # Only a pilot with a plan for its missiles gives up a gun shot for a lock.
    worth_the_aim = (target.distance > GUNFIGHT) | (habits.baits & (torpedo | ~view.charging)) | habits.lavish
    soon = jnp.where(wary, habits.baits & (decoy < COMING_ROUND + LOCK_TIME), due)
    return able & soon & worth_the_aim & (view.lock.progress < 1) & (rack.reloading < LOCK_TIME), launches


def wants_a_flare(arms: Arms, view: View, habits: Habits) -> Array:
    noticed = (view.incoming.present > 0) & (arms.warned >= habits.flare_delay)
    return noticed | (habits.spooked & (view.lock.on_us >= 1))


def share_the_power(mind: Mind, view: View, habits: Habits) -> Sequence[ArrayLike]:
    """The pips that it wants on weapons, shields and engines."""
    far, hurt = view.target.distance > 1.2 * GUNFIGHT, view.health.shield < 0.99
    pursued = ~far & ((mind.retreat > 0) | (mind.chased > PURSUED))
    leaving = select(pursued, RUNNING, select(hurt, MENDING, EVEN))
    closing = select(far & (view.wing.wingmen == 0), select(hurt, RUNNING, CHASING), ATTACKING)
    return select(
        habits.shifts_power,
        select((mind.breaking & ~stands_to_a_charge(mind, view, habits)) | (mind.retreat > 0), leaving, closing),
        EVEN,
    )


def shift_toward(wanted: Sequence[ArrayLike], pips: Pips) -> PowerShift:
    have = pips.weapons, pips.shields, pips.engines
    weapons, shields, engines = (jnp.round(jnp.subtract(want, own)) for want, own in zip(wanted, have, strict=True))
    return PowerShift(weapons, shields, engines, even=jnp.full_like(weapons, -1.0))


def pressed(down: Array) -> Array:
    return jnp.where(down, 1.0, -1.0)
