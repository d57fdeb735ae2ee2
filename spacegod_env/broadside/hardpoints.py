"""Hardpoints and subsystems: fire that gets through the plating takes the guns first, and the bridge last.

Their state is one array, (hardpoints, slots, envs), of the share of each one's points that is left. One that is shot
away is below zero, by as much as it takes to bring it back.
"""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.fleets import Fleets
from spacegod_env.core.dice import Dice
from spacegod_env.core.stages import fenced

APPEAL = {"gun": 8, "launcher": 8, "defence": 4, "emitter": 3, "engine": 2, "radiator": 4, "bridge": 1, "reactor": 1}
HOT_APPEAL = 4.0  # multiple of a radiator's, on a hull that is throttling or running hot
BURIED = {"bridge": 0.3, "reactor": 0.2}  # share of hull below which fire can reach it, from any side
SHARE = 0.5  # of what strikes the hull that also strikes a subsystem
WRECKED = -0.25
RADIATOR_POINTS = 150.0
REACTOR_POINTS = 0.35  # as a share of the hull's


def whole(fleets: Fleets, shape: tuple[int, ...]) -> Array:
    fitted = fleets.hardpoints.fitted
    return jnp.broadcast_to(np.where(fitted, 1.0, WRECKED).astype(np.float32), (len(fitted), *shape))


def points(fleets: Fleets) -> np.ndarray:
    """(hardpoints, slots, 1): each one's, when whole."""
    group, mount = fleets.hardpoints.of, fleets.each(lambda design: design.row["mount_points"])
    reactor = REACTOR_POINTS * fleets.each(lambda design: design.row["hull"])
    table = np.where(group(lambda socket: socket.part.group == "radiator"), RADIATOR_POINTS, mount)
    return np.where(group(lambda socket: socket.part.group == "reactor"), reactor, table).astype(np.float32)


def standing(hardpoints: Array, fleets: Fleets, group: str) -> Array:
    """(rows, slots, envs): those of a group that still work."""
    return hardpoints[fleets.groups[group].rows] > 0


def outputs(hardpoints: Array, fleets: Fleets, group: str, figure: str = "output") -> Array:
    """(rows, slots, envs): one figure of each, or 0 where it is shot away."""
    return jnp.where(standing(hardpoints, fleets, group), fleets.groups[group][figure], 0.0)


def working(hardpoints: Array, fleets: Fleets, group: str, figure: str = "output") -> Array:
    """The sum of one figure over those of a group that still work."""
    return jnp.asarray(sum(outputs(hardpoints, fleets, group, figure)))


def share_left(hardpoints: Array, fleets: Fleets, group: str) -> Array:
    """A group's output, beside that of as many stock parts; 0 for a hull that never had one."""
    return working(hardpoints, fleets, group) / fleets.groups[group].count.clip(1)


def by_group(fleets: Fleets, table: dict[str, float], otherwise: float = 0.0) -> np.ndarray:
    return fleets.hardpoints.of(lambda socket: table.get(socket.part.group, otherwise))


def exposed(hardpoints: Array, patch: Array, hull: Array, hot: Array | bool, fleets: Fleets, dice: Dice) -> Array:
    """The row that fire through `patch` finds, or -1. `hull` is the share of it that is left."""
    mounts, rows = fleets.hardpoints, np.arange(len(fleets.hardpoints), dtype=np.int32)[:, None, None]
    buried, appeal = by_group(fleets, BURIED), by_group(fleets, dict(APPEAL)) * mounts["appeal"]

    patches, luck = mounts.of(lambda socket: socket.patch), fenced(dice.uniforms)("subsystem", rows.shape) + 1e-3

    def draws() -> Array:
        reached = (hull < buried) | (patch == np.where(buried > 0, -2, patches).astype(np.int32))
        weight = appeal + hot * (appeal * by_group(fleets, {"radiator": HOT_APPEAL - 1}))
        # The highest draw wins. Positive floats sort like their bits, so the row rides in the lowest.
        return jnp.where(reached & (hardpoints > 0), (luck * weight).view(jnp.int32) & ~255 | rows, -1)

    best = reduce(jnp.maximum, fenced(draws)())
    return jnp.where(best < 0, -1, best & 255)


def harm(hardpoints: Array, shares: Array) -> Array:
    left = hardpoints - shares
    return jnp.where(hardpoints > 0, jnp.where(left > 0, left, WRECKED), hardpoints)


def on_row(row: Array, damage: Array, fleets: Fleets) -> Array:
    """`damage` points on one row of each ship, as shares of every hardpoint."""
    rows = np.arange(len(fleets.hardpoints), dtype=np.int32)[:, None, None]
    return jnp.where(rows == row, damage * (1 / points(fleets)), 0.0)
