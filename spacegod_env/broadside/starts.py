"""Where a battle begins: the fleets face each other across the centre of the field, each in line abreast."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.formations import ABREAST, stations
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.params import Params, check_order, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.state import Body

MERCHANTS_ASTERN = np.array([3, 0, 0], np.float32)  # spacings


@pytree
class Approach:
    start_near: Array = tunable("least distance between the flagships at the start", "m", 0, 500_000)
    start_far: Array = tunable("greatest distance between them", "m", 0, 500_000)
    start_scatter: Array = tunable("0 starts bow to bow, 1 with each fleet in any attitude", "", 0, 1)


def _places(fleets: Fleets) -> np.ndarray:
    """(slots, 3) in spacings from its side's first ship, in that ship's frame. Command ships take the first places."""
    places = []
    for side in fleets.blue, fleets.red:
        order = np.argsort(
            [(design.merchant, design.fort, not design.figures["suites"]) @ np.array([4, 2, 1]) for design in side],
            kind="stable",
        )
        places.append(stations()[ABREAST, np.argsort(order)])
    return np.asarray(np.concatenate(places) - fleets.each(lambda design: design.merchant) * MERCHANTS_ASTERN)


def face_off(fleets: Fleets, params: Params, dice: Dice) -> Body:
    start, sides = figures(Approach, params), fleets.sides
    side = jnp.broadcast_to(sides.either(-1.0, 1.0), params["hull"].shape).astype(jnp.float32)
    zero = jnp.zeros_like(side)
    scatter = fenced(Dice.attitude)(dice.deal("fleets", 2), "attitude", start.start_scatter)
    own: Quat = jax.tree.map(lambda part: sides.either(part[0], part[1]), scatter)
    attitude = fenced(Quat.__matmul__)(Quat((1 - side) / 2, zero, zero, (1 + side) / 2), own)
    axes, place = attitude.axes(), Vec3(*_places(fleets).T[..., None]) * params["spacing"]
    position = Vec3(side * dice.uniform("distance", start.start_near, start.start_far) / 2, zero, zero)
    speed = jnp.where(fleets.each(lambda design: design.fort), 0.0, params["top_speed"] * params["half"])
    return Body(position + axes.to_world(place), axes.forward * speed, attitude, Vec3.full(zero.shape), boost=zero + 1)


def furthest_start(fleets: Fleets, params: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.asarray(params["start_far"] / 2 + np.linalg.norm(_places(fleets), axis=1).max() * params["spacing"])


def check_start(fleets: Fleets, params: Mapping[str, np.ndarray]) -> None:
    check_order(params, "start_near", "start_far")
    if ((furthest := furthest_start(fleets, params)) > params["field_radius"]).any():
        raise SpaceGodError(
            f"params 'start_far' and 'spacing' can start a ship {furthest.max():,.0f} m from the centre; "
            "lower them or raise 'field_radius', to start on the field"
        )
