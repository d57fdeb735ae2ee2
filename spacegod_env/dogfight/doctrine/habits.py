"""The skill dial and the styles. They change how a ship is flown, never its figures."""

from dataclasses import replace
from math import radians

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Scalar, lerp

GUNFIGHT = 1600.0  # m within which it expects guns to tell


@pytree
class Style:
    steadiness: Scalar = 1.0  # multiple of its aim's wander
    daring: Scalar = 1.0  # multiple of its strafe
    hang_back: Scalar = 0.0  # m at which it stops closing, and lets the target come
    reopen: Scalar = 700.0  # m to open before the next run
    showy: Scalar = 0.0  # from a half, it shaves every pass
    lavish: Scalar = 0.0  # from a half, it goes for a lock at every chance and holds no missile back


STYLES = {
    "plain": Style(),
    "precise": Style(steadiness=0.5, daring=0.8),
    "close": Style(showy=1.0),
    "ranged": Style(hang_back=900.0, reopen=1000.0),
    "missile-heavy": Style(lavish=1.0),
}


@pytree
class Habits:
    spread: Scalar  # rad of wander in the aim, on each axis
    lead: Scalar  # 0 flies at where the target is, 1 at where it will be
    learns: Scalar  # how far it trusts what it has seen of the target's routine
    composure: Scalar  # 0 peels off clumsily, 1 cleanly out of the line of fire
    runs: Array | bool  # makes attack runs; otherwise it hangs on, and breaks only to avoid a collision
    hang_back: Scalar  # these three are its style's
    reopen: Scalar
    showy: Array | bool
    patience: Scalar  # s of being chased before it gives up opening the range, and turns to fight
    jinks: Array | bool  # dodges when a nose comes onto it
    jink_rest: Scalar  # s between jinks
    sidestep: Scalar  # share of full strafe that it dares to use
    flanks: Array | bool  # will not fly down the target's guns
    retreats: Array | bool  # pulls out to recharge a spent shield
    stands: Array | bool  # keeps its guns on a target that charges it, and breaks by strafing
    shifts_power: Array | bool
    flare_delay: Scalar  # s from a missile's launch to its flare
    spooked: Array | bool  # wastes a flare on a mere lock
    holds_missiles: Array | bool  # for a low shield
    baits: Array | bool  # draws a flare with one missile, and fires the next as it dies
    lavish: Array | bool
    review: Scalar  # s between looks at whether another target is due
    commands: Array | bool  # gives orders when it leads
    pincers: Array | bool


def habits_at(skill: Array, style: Array | int = 0) -> Habits:
    """`style` counts along STYLES. It shows more as skill grows: rookies all fly alike."""

    def shown(plain: float, *others: float) -> Array:
        change = sum(jnp.where(style == index, figure - plain, 0.0) for index, figure in enumerate(others, 1))
        return plain + change * skill

    own: Style = jax.tree.map(shown, *STYLES.values())
    lavish = jnp.greater_equal(own.lavish, 0.5)
    return Habits(
        spread=lerp(radians(0.7), radians(0.3), skill) * own.steadiness,
        lead=skill * (2 - skill),
        learns=jnp.maximum(2 * skill - 1, 0.0),
        composure=skill,
        runs=True,
        hang_back=own.hang_back,
        reopen=own.reopen,
        showy=jnp.greater_equal(own.showy, 0.5),
        patience=lerp(5.0, 2.0, skill),
        jinks=skill >= 0.3,
        jink_rest=jnp.maximum(lerp(4.0, 0.0, skill), 0.3),
        sidestep=skill * jnp.sqrt(skill) * own.daring,
        flanks=skill >= 0.5,
        retreats=skill >= 0.6,
        stands=skill >= 0.6,
        shifts_power=skill >= 0.2,
        flare_delay=lerp(0.5, 0.0, skill),
        spooked=skill < 0.8,
        holds_missiles=(skill >= 0.4) & ~lavish,
        baits=(skill >= 0.8) & ~lavish,
        lavish=lavish,
        review=lerp(5.0, 1.0, skill),
        commands=skill >= 0.4,
        pincers=skill >= 0.5,
    )


def human() -> Habits:
    """A person keeps after the lead marker with an unsteady hand, and has none of the ace's tricks."""
    return replace(
        habits_at(jnp.float32(0)),
        spread=radians(0.6),
        lead=1.0,
        composure=0.5,
        runs=False,
        hang_back=400.0,
        reopen=0.0,
        shifts_power=True,
        flare_delay=0.0,
        review=2.0,
    )


HUMAN_REACTION = 0.25  # s
