"""Missiles, torpedoes, boarding pods and the Breacher: they run their mark down through its point defence.

A launcher guides one salvo at a time, so each has one place for it and none is dropped.
"""

from dataclasses import replace
from functools import reduce

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.armour import Blows
from spacegod_env.broadside.fleets import SECONDS, Mounts
from spacegod_env.broadside.gunnery import FireControl, holds, masses
from spacegod_env.broadside.point_defence import Screen, survivors
from spacegod_env.broadside.sights import MARK, Sights, chosen, lay
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.guns import lead
from spacegod_env.dogfight.hits import Path, passes_within
from spacegod_env.flight.ballistic import bend_track, time_to_go

ENDURANCE = 1.15  # of its reach that a round can fly, so that a mark which opens the range does not just outlast it


@pytree
class Magazines:
    ordnance_damage: Array = tunable("multiple of its missiles' and torpedoes' damage", "", 0, 100)
    ordnance_rounds: Array = tunable("multiple of the rounds that it carries", "", 0, 100)


@pytree
class Salvos:
    """(launchers, slots, envs)."""

    position: Vec3  # m, world frame
    velocity: Vec3  # m/s
    count: Array  # rounds still flying
    mark: Array  # int32 slot
    life: Array  # s left
    to_go: Array  # s until it is nearest its mark
    arrived: Array  # rounds that reached it in this second


@pytree
class Launchers:
    reloading: Array  # (launchers, slots, envs) s
    rounds: Array  # in the magazine
    fired: Array  # in this second
    salvos: Salvos


def stocked(launchers: Mounts, magazines: Magazines) -> Launchers:
    rounds = jnp.round(launchers["rounds"] * magazines.ordnance_rounds)
    zero, nowhere = jnp.zeros_like(rounds), Vec3.full(rounds.shape)
    salvos = Salvos(nowhere, nowhere, zero, jnp.full(rounds.shape, NOBODY, jnp.int32), zero, zero, zero)
    return Launchers(zero, rounds, zero > 0, salvos)


def ready(state: Launchers) -> Array:
    return (state.rounds > 0) & (state.reloading < INSTANT) & (state.salvos.count == 0)


def launch(
    state: Launchers, launchers: Mounts, able: Array, order: Array, sights: Sights, control: FireControl
) -> Launchers:
    """`order` is each launcher's. Under a volley none fires until all that have rounds are loaded and bear."""
    armed = able & (state.rounds > 0)
    choice = fenced(lay)(launchers, armed, jnp.asarray(launchers["range"]), sights)

    def trigger() -> Array:
        laid = ready(state) & (choice == MARK)
        all_set = reduce(jnp.logical_and, laid | ~(armed & masses(order)))
        at_will = jnp.where(launchers["party"] > 0, laid, ready(state) & (choice >= 0))  # marines go only at the mark
        return jnp.where(masses(order), laid & all_set, at_will & ~holds(order)) & ~control.silent

    fired, salvos = fenced(trigger)(), state.salvos
    count = jnp.minimum(launchers["salvo"], state.rounds)
    salvos = replace(
        salvos,
        count=jnp.where(fired, count, salvos.count),
        mark=jnp.where(fired, chosen(sights.slot, choice), salvos.mark),
        life=jnp.where(fired, ENDURANCE * launchers["range"] / launchers["speed"], salvos.life),
    )
    reloading = jnp.maximum(jnp.where(fired, launchers["reload"], state.reloading) - SECONDS * control.pace, 0.0)
    return fenced(Launchers)(reloading, jnp.where(fired, state.rounds - count, state.rounds), fired, salvos)


def run_down(
    state: Launchers, launchers: Mounts, paths: Path, screens: Screen, magazines: Magazines, dice: Dice
) -> tuple[Salvos, Blows, Array]:
    """The salvos a second later, those that strike within it, and how many rounds of each do."""
    mark = fenced(from_slot)(paths, state.salvos.mark)
    salvos = fenced(_off_the_rail)(state, launchers, paths, mark)
    offset, drift = fenced(lambda: (mark.position - salvos.position, mark.velocity - salvos.velocity))()
    velocity = bend_track(salvos.velocity, offset, drift, jnp.asarray(launchers["push"]), SECONDS)
    to_go = fenced(time_to_go)(offset, drift)
    count = survivors(salvos.count, salvos.mark, to_go, launchers, screens, dice)
    hit = fenced(passes_within)(salvos.position, velocity, SECONDS, mark)
    flies_on = ~hit & mark.alive & (to_go > 0) & (salvos.life > SECONDS)
    position, arrived = salvos.position + velocity * SECONDS, jnp.where(hit, count, 0.0)
    flown = Salvos(
        position,
        velocity,
        jnp.where(flies_on, count, 0.0),
        salvos.mark,
        salvos.life - SECONDS,
        to_go - SECONDS,
        arrived,
    )
    return (
        flown,
        Blows(salvos.mark, arrived * launchers["damage"] * magazines.ordnance_damage, velocity, arrived),
        arrived,
    )


def _off_the_rail(state: Launchers, launchers: Mounts, own: Path, mark: Path) -> Salvos:
    speed = jnp.asarray(launchers["speed"])
    aim = fenced(lead)(mark.position - own.position, mark.velocity - own.velocity, speed)
    position, velocity = select(
        state.fired,
        (own.position, own.velocity + aim * (speed / aim.length())),
        (state.salvos.position, state.salvos.velocity),
    )
    return replace(state.salvos, position=position, velocity=velocity)
