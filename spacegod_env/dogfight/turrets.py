"""Crewed turrets, one above the hull and one below. Each fires by itself on the nearest foe in its half of the sky."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, Others
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight import guns
from spacegod_env.dogfight.guns import Breech, Gun, Rounds
from spacegod_env.flight.state import Body

FACING = np.array([-1, 1], np.float32)[:, None, None]  # along the hull's own z: dorsal, then ventral
DEPRESSION = 0.17  # sine of the angle by which a turret reaches past the hull's plane


@pytree
class Mounts:
    turrets: Array = tunable("turrets: the first is above the hull, the second below", "", 0, 2)
    turret_spread: Array = tunable("error in a turret's aim, on each axis", "rad", 0, 0.5)


@pytree
class Turrets:
    """Every array has a turret axis before (slots, envs)."""

    breech: Breech
    rounds: Rounds
    dice: Dice


@pytree
class TurretStatus:
    count: Array = reading("turrets, which fire by themselves", scale=2, low=0)


def manned(ring: int, dice: Dice) -> Turrets:
    """`dice` has a stream for each ship."""
    each = dice.deal("turrets", len(FACING))
    return Turrets(*guns.loaded(each.count.shape, ring), each)


def open_fire(
    turrets: Turrets, body: Body, alive: Array, free: Array, mounts: Mounts, gun: Gun, foes: Others, reloaded: Array
) -> Turrets:
    """The turrets of the ships that are `free` to fire do so, and then reload for `reloaded` seconds."""
    down = body.attitude.axes().down

    def in_its_sky(foe: tuple[Vec3, Array]) -> Array:
        offset = foe[0] - body.position
        distance = offset.length()
        covered = (offset.dot(down) * FACING > -DEPRESSION * distance) & (distance < gun.gun_range)
        return jnp.where(foe[1] & covered, distance, jnp.inf)

    (quarry,) = fenced(foes.nearest)(in_its_sky, (body.position, alive))
    position, velocity = foes.pick((body.position, body.velocity), quarry)
    aim = fenced(guns.lead)(position - body.position, velocity - body.velocity, gun.round_speed).unit()
    barrel = fenced(Vec3.unit)(aim + turrets.dice.scatter("aim") * mounts.turret_spread)
    fitted = np.arange(len(FACING), dtype=np.float32)[:, None, None] + 0.5 < mounts.turrets
    breech, filled = guns.pull_trigger(
        turrets.breech, turrets.rounds, free & fitted & (quarry != NOBODY), gun, reloaded
    )
    return Turrets(breech, guns.launch(turrets.rounds, filled, body, barrel, gun), turrets.dice.next())
