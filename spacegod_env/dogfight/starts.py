"""Where a duel begins. Both seats are drawn alike, so neither side starts better off."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.state import Body, Hull


@pytree
class Start:
    start_near: Array = tunable("least distance between the ships at the start", "m", 0, 20_000)
    start_far: Array = tunable("greatest distance between them", "m", 0, 20_000)
    start_scatter: Array = tunable("0 starts nose to nose, 1 in any attitude", "", 0, 1)
    start_slow: Array = tunable("least starting speed, as a share of top speed", "", 0, 1)
    start_fast: Array = tunable("greatest starting speed", "", 0, 1)


def face_off(start: Start, hull: Hull, dice: Dice) -> Body:
    """Two ships either side of the arena's centre, each flying along its nose."""
    each, shape = fenced(Dice.deal)(dice, "ships", 2), hull.mass.shape
    side = jnp.broadcast_to(np.array([[-1], [1]], np.float32), shape)
    zero = jnp.zeros_like(side)
    inward = Quat((1 - side) / 2, zero, zero, (1 + side) / 2)
    attitude = inward @ fenced(Dice.attitude)(each, "attitude", start.start_scatter)
    speed = hull.top_speed * each.uniform("speed", start.start_slow, start.start_fast)
    return Body(
        position=Vec3(side * dice.uniform("distance", start.start_near, start.start_far) / 2, zero, zero),
        velocity=attitude.axes().forward * speed,
        attitude=attitude,
        spin=Vec3.full(shape),
        boost=zero + 1,
    )
