"""A logbook of how each pilot flies, judged from the ships' motion and so the same for any controller."""

from dataclasses import replace
from math import cos, radians

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3, closest_approach
from spacegod_env.flight.state import Helm

CLOSE_FIGHT = 1200.0  # m
POINTING, ASTERN, IN_THE_SIGHTS = cos(radians(30)), cos(radians(60)), cos(radians(8))
MERGE, PARTED = 500.0, 700.0  # m inside which a pass is counted, and beyond which the next may be
JINK = 0.15  # least strafe that counts as one
JINK_GAP = 0.5  # s; changes of strafe that come sooner are one jink
TWITCH = 0.3  # least stick, on both sides of a reversal
SPENT = 0.25  # share of its shield below which turning away is a retreat
FAR = 1e9  # m


@pytree
class Glimpse:
    position: Vec3  # m, world frame
    velocity: Vec3  # m/s
    nose: Vec3


@pytree
class Logbook:
    """Every leaf is (slots, envs)."""

    seconds: Array  # alive, with a target
    rounds: Array  # from its own gun, and not from its turrets
    hits: Array
    on_the_tail: Array  # s
    jinks: Array
    head_on_passes: Array
    retreats: Array
    twitches: Array
    closest: Array  # m between centres
    stick: Vec3  # as it last stood: pitch and yaw in y and z
    dodge: Vec3  # the strafe of its last jink
    since_jink: Array  # s
    merged: Array  # 1 until a counted pass is over
    withdrawn: Array  # 1 until it turns back from a counted retreat


def blank(zero: Array) -> Logbook:
    still = Vec3.full(zero.shape)
    return Logbook(
        zero, zero, zero, zero, zero, zero, zero, zero, zero + FAR, still, still, zero + JINK_GAP, zero, zero
    )


def write(
    log: Logbook, own: Glimpse, target: Glimpse, engaged: Array, helm: Helm, shield: Array, seconds: float
) -> Logbook:
    offset, drift = target.position - own.position, target.velocity - own.velocity
    distance, direction, zero = offset.length(), offset.unit(), jnp.zeros_like(log.seconds)
    pointing, facing, near = own.nose.dot(direction), -target.nose.dot(direction), distance < CLOSE_FIGHT
    stick, strafe = Vec3(zero, helm.pitch, helm.yaw), Vec3(zero, helm.strafe_right, helm.strafe_down)
    strafing = strafe.dot(strafe) > JINK**2
    jinks = strafing & (strafe.dot(log.dodge) <= 0) & (log.since_jink >= JINK_GAP) & near & (facing > IN_THE_SIGHTS)
    head_on = (pointing > POINTING) & (facing > POINTING) & (distance < MERGE) & (drift.dot(direction) < 0)
    withdrawing = (shield < SPENT) & (pointing < -POINTING) & ~near
    twitches = (stick.dot(log.stick) < 0) & (jnp.minimum(stick.dot(stick), log.stick.dot(log.stick)) > TWITCH**2)
    written = replace(
        log,
        seconds=log.seconds + seconds,
        on_the_tail=log.on_the_tail + seconds * (near & (pointing > POINTING) & (facing < -ASTERN)),
        jinks=log.jinks + jinks,
        head_on_passes=log.head_on_passes + head_on * (1 - log.merged),
        retreats=log.retreats + withdrawing * (1 - log.withdrawn),
        twitches=log.twitches + twitches,
        closest=jnp.minimum(log.closest, closest_approach(offset, -drift, seconds).length()),
        stick=stick,
        dodge=select(jinks | ~strafing, strafe * strafing, log.dodge),
        since_jink=jnp.where(jinks, 0.0, log.since_jink) + seconds,
        merged=jnp.maximum(head_on, log.merged * (distance < PARTED)),
        withdrawn=jnp.maximum(withdrawing, log.withdrawn * (pointing < POINTING)),
    )
    return select(engaged, written, log)


def entries(log: Logbook, touches: Array) -> dict[str, Array]:
    counts = "seconds", "rounds", "hits", "on_the_tail", "jinks", "head_on_passes", "retreats", "twitches", "closest"
    return {name: getattr(log, name) for name in counts} | {"collided": (touches > 0).astype(jnp.float32)}
