"""Guns: rounds take time and need lead, misses fly on, and a barrel that is never rested overheats."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.sides import NOBODY, Others
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.hits import Path, first_in_the_way
from spacegod_env.flight.state import Body

COOL_ENOUGH = 0.5  # heat at which an overheated gun unlocks


@pytree
class Gun:
    gun_damage: Array = tunable("damage of one round", "points", 0, 1e6)
    gun_range: Array = tunable("how far a round flies before it fades", "m", 10, 20_000)
    gun_reload: Array = tunable("time between rounds", "s", 0.1, 600)
    round_speed: Array = tunable("speed of a round, on top of the ship's own", "m/s", 500, 20_000)
    gun_heat: Array = tunable("heat of one round; the gun locks at 1", "", 0, 1)
    gun_cooling: Array = tunable("heat shed", "1/s", 0, 100)


@pytree
class Trigger:
    fire: Array = button("fire the gun")


@pytree
class Breech:
    reloading: Array  # (slots, envs) s until the next round
    heat: Array  # (slots, envs)
    overheated: Array  # (slots, envs)
    next_round: Array  # (slots, envs) int32 place in the ring of rounds
    refused: Array  # (slots, envs) int32 decisions on which the ring had no room


@pytree
class Rounds:
    """Each ship's rounds in flight, in a ring."""

    position: Vec3  # (ring, slots, envs) m, world frame
    velocity: Vec3  # (ring, slots, envs) m/s, world frame
    life: Array  # (ring, slots, envs) s left; none for an empty place


@pytree
class GunHeat:
    heat: Array = reading("the gun locks at 1", low=0)


@pytree
class GunStatus(GunHeat):
    overheated: Array = reading("1 while locked, until the heat has halved", low=0)
    reach: Array = reading("how far a round flies", "m", scale=2000, low=0, high=10)
    round_speed: Array = reading("speed of a round", "m/s", scale=4000, low=0, high=5)
    reload: Array = reading("time between rounds at even power", "s", scale=2, low=0, high=5)


def ring_size(reach: ArrayLike, speed: ArrayLike, reload: ArrayLike, period: float) -> int:
    """The most rounds that one gun can have in flight."""
    decisions_in_flight = np.ceil(np.divide(reach, speed) / period)
    return int(np.ceil(decisions_in_flight * period / np.maximum(reload, period) - 1e-3).max())


def loaded(shape: tuple[int, ...], ring: int) -> tuple[Breech, Rounds]:
    zero, count, nowhere = jnp.zeros(shape, jnp.float32), jnp.zeros(shape, jnp.int32), Vec3.full((ring, *shape))
    return Breech(zero, zero, jnp.zeros(shape, bool), count, count), Rounds(nowhere, nowhere, nowhere.x)


def lead(offset: Vec3, velocity: Vec3, round_speed: Array) -> Vec3:
    """Where a target at `offset`, with this relative `velocity`, will be when a round meets it."""
    receding = offset.dot(velocity)
    # A target faster than the round cannot always be met: aim well ahead of it and stay finite.
    surplus = jnp.maximum(round_speed**2 - velocity.dot(velocity), 0.01 * round_speed**2)
    seconds = (receding + jnp.sqrt(receding**2 + surplus * offset.dot(offset))) / surplus
    return offset + velocity * seconds


@fenced
def pull_trigger(breech: Breech, rounds: Rounds, pulled: Array, gun: Gun, seconds: Array) -> tuple[Breech, Array]:
    """The breech `seconds` later, and the places in the ring (ring, slots, envs) that it fills now."""
    ring = len(rounds.life)
    wanted = pulled & (breech.reloading < INSTANT) & ~breech.overheated
    is_next = jax.lax.broadcasted_iota(jnp.int32, rounds.life.shape, 0) == breech.next_round
    filled = wanted & is_next & (rounds.life < INSTANT)
    fired = sum(filled.astype(jnp.int32)) > 0
    heat = breech.heat + jnp.where(fired, gun.gun_heat, 0.0)
    # A held trigger carries the odd part of a decision over, so the rate of fire is the gun's own.
    reloading = jnp.where(fired, breech.reloading + gun.gun_reload, breech.reloading)
    return Breech(
        reloading=jnp.where(reloading < INSTANT, 0.0, jnp.maximum(reloading - seconds, -gun.gun_reload)),
        heat=jnp.maximum(heat - gun.gun_cooling * seconds, 0.0),
        overheated=(heat >= 1.0) | (breech.overheated & (heat > COOL_ENOUGH)),
        next_round=jnp.where(breech.next_round + fired < ring, breech.next_round + fired, 0),
        refused=breech.refused + (wanted & ~fired),
    ), filled


@fenced
def launch(rounds: Rounds, filled: Array, shooter: Body, barrel: Vec3, gun: Gun) -> Rounds:
    """New rounds leave along `barrel` (world frame) and keep the shooter's own velocity."""
    fresh = Rounds(shooter.position, shooter.velocity + barrel * gun.round_speed, gun.gun_range / gun.round_speed)
    return select(filled, fresh, rounds)


def strike(rounds: Rounds, paths: Path, foes: Others, seconds: float) -> tuple[Rounds, Array]:
    """Fly the rounds for `seconds`. Also returns the slot that each struck, or NOBODY."""
    victim = _victims(rounds, paths, foes, seconds)
    life = jnp.where(victim == NOBODY, jnp.maximum(rounds.life - seconds, 0.0), 0.0)
    return replace(rounds, position=rounds.position + rounds.velocity * seconds, life=life), victim


@fenced
def _victims(rounds: Rounds, paths: Path, foes: Others, seconds: float) -> Array:
    met = first_in_the_way(rounds.position, rounds.velocity, jnp.minimum(rounds.life, seconds), paths, foes)
    return jnp.where(rounds.life >= INSTANT, met, NOBODY)


def gun_status(breech: Breech, gun: Gun) -> GunStatus:
    return GunStatus(breech.heat, breech.overheated, gun.gun_range, gun.round_speed, gun.gun_reload)
