"""Where a fight begins. Both sides are drawn alike, so neither starts better off."""

from collections.abc import Mapping
from math import pi

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.params import Params, check_order, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import Sides, column
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.wings import Vee, Wings, place_in_vee
from spacegod_env.flight.state import Body

GOLDEN_ANGLE = pi * (3 - 5**0.5)


@pytree
class Start:
    start_near: Array = tunable("least distance between the sides at the start", "m", 0, 20_000)
    start_far: Array = tunable("greatest distance between them", "m", 0, 20_000)
    start_scatter: Array = tunable("0 starts nose to nose, 1 in any attitude", "", 0, 1)
    start_slow: Array = tunable("least starting speed, as a share of top speed", "", 0, 1)
    start_fast: Array = tunable("greatest starting speed", "", 0, 1)


def face_off(sides: Sides, wings: Wings | None, params: Params, dice: Dice, each: Dice) -> Body:
    """The sides face each other across the arena's centre, each wing in its vee. `each` is each ship's dice."""
    start, shape = figures(Start, params), each.count.shape
    side = jnp.broadcast_to(sides.either(-1.0, 1.0), shape).astype(jnp.float32)
    zero = jnp.zeros_like(side)
    if wings:
        each = jax.tree.map(lambda words: words[wings.members[0]], each)
    inward = Quat((1 - side) / 2, zero, zero, (1 + side) / 2)
    attitude = inward @ fenced(Dice.attitude)(each, "attitude", start.start_scatter)
    position = Vec3(side * dice.uniform("distance", start.start_near, start.start_far) / 2, zero, zero)
    if wings:
        right, down = (column(part) * params["wing_spacing"] for part in _abreast(wings).T)
        rank = jnp.asarray(sides.own - column(wings.members[0]), jnp.float32)
        position += Vec3(zero, -side * right, down) + place_in_vee(rank, attitude.axes(), figures(Vee, params))
    speed = params["top_speed"] * each.uniform("speed", start.start_slow, start.start_fast)
    return Body(position, attitude.axes().forward * speed, attitude, Vec3.full(shape), boost=zero + 1)


def _vee_reach(wings: Wings) -> float:
    """From a lead to its furthest wingman, in spacings."""
    return len(wings.members) // 2 * 2**0.5


def _abreast(wings: Wings) -> np.ndarray:
    """(slots, 2) in spacings: a side's wings fill a disc like a sunflower's seeds, too far apart to overlap."""
    number = np.array([number for side in wings.by_side for number, wing in enumerate(side) for _ in wing])
    radius, angle = (2 * _vee_reach(wings) + 1) * np.sqrt(number), GOLDEN_ANGLE * number
    abreast: np.ndarray = np.array([radius * np.cos(angle), radius * np.sin(angle)], np.float32).T
    return abreast


def furthest_start(wings: Wings | None, params: Mapping[str, np.ndarray]) -> np.ndarray:
    """How far from the centre a ship can begin."""
    furthest: np.ndarray = params["start_far"] / 2
    if wings:
        spacing = params["wing_spacing"]
        furthest = np.hypot(furthest, np.hypot(*_abreast(wings).T).max() * spacing) + _vee_reach(wings) * spacing
    return furthest


def check_start(wings: Wings | None, params: Mapping[str, np.ndarray]) -> None:
    check_order(params, "start_near", "start_far")
    check_order(params, "start_slow", "start_fast")
    if ((furthest := furthest_start(wings, params)) > params["arena_radius"]).any():
        raise SpaceGodError(
            f"param 'start_far' can start a ship {furthest.max():,.0f} m from the centre; "
            "lower it or raise 'arena_radius', to start inside the arena"
        )
