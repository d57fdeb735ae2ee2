"""Params: the tunables of a task, which differ per environment and compile nothing.

A ship's figure is shaped (slots, envs), a crew's skill (its seats, envs), and any other tunable (envs,).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.errors import SpaceGodError, plain, unknown

T = TypeVar("T")

Params = dict[str, Array]

SIDES = ("blue", "red")  # the names of teams 0 and 1
FINER = ("environment", "seat of each")


@dataclass(frozen=True)
class Tunable:
    meaning: str
    unit: str
    low: float
    high: float
    teams: tuple[int, ...] = ()  # the side of each of its rows, where those are not the task's seats


def tunable(meaning: str, unit: str, low: float, high: float) -> Any:
    """Declare a member of a table of figures, with the range in which the rules hold."""
    return field(metadata={"tunable": Tunable(meaning, unit, low, high)})


def tunables_of(*tables: type, prefix: str = "") -> dict[str, Tunable]:
    """`prefix` tells apart two uses of one table, such as a missile's figures and a torpedo's."""
    return {prefix + member.name: member.metadata["tunable"] for table in tables for member in fields(table)}


def figures(table: type[T], params: Mapping[str, Any], prefix: str = "") -> T:
    """The params that one table declares."""
    return table(**{name: params[prefix + name] for name in tunables_of(table)})


def default_params(ships: Sequence[Mapping[str, float]], setting: Mapping[str, float]) -> dict[str, np.ndarray]:
    """Params for one environment, from each slot's figures and those that all share."""
    own = {name: np.array([[ship[name]] for ship in ships], np.float32) for name in ships[0]}
    return own | {name: np.full(1, value, np.float32) for name, value in setting.items()}


def check_order(params: Mapping[str, np.ndarray], least: str, most: str) -> None:
    if (params[least] > params[most]).any():
        raise SpaceGodError(f"param {least!r} must be at most {most!r}")


def is_traced(tree: object) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def revise(
    params: Params, changes: Mapping[str, Any], tunables: Mapping[str, Tunable], teams: tuple[int, ...]
) -> Params:
    """`params` with `changes`, under `name` or `side.name`: a number, (envs,) or (envs, seats)."""
    if not isinstance(changes, Mapping):
        raise SpaceGodError(f"params must map names to numbers, not {type(changes).__name__}")
    # NumPy outside a trace, so that making a task starts no JAX backend.
    xp: Any = jnp if is_traced((params, list(changes.values()))) else np
    revised = dict(params)
    # One side's figure wins over both sides', whichever was written first.
    for key, value in sorted(_flattened(changes), key=lambda change: "." in change[0]):
        side, _, name = key.rpartition(".")
        if name not in params:
            raise unknown("param", name, params)
        if side and side not in SIDES:
            raise unknown("side", side, SIDES)
        sides = tunables[name].teams or teams
        if side and params[name].shape[:-1] != (len(sides),):
            raise SpaceGodError(f"param {name!r} is not one that each side has; write it without {side + '.'!r}")
        value = checked(key, value, tunables[name], params[name].shape[::-1][: 1 if side else 2]).T
        slots = np.equal(sides, SIDES.index(side))[:, None] if side else True
        revised[name] = xp.where(slots, xp.broadcast_to(value, params[name].shape), revised[name])
    return revised


def _flattened(changes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `red.mass` as a table inside a table."""
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{plain(key)}.")
        else:
            yield prefix + plain(key), value


def checked(name: str, value: Any, allowed: Tunable, shape: tuple[int, ...] = ()) -> Any:
    """`shape` is the finest that the value may be: (), (envs,) or (envs, seats)."""
    span = f"from {allowed.low:g} to {allowed.high:g} {allowed.unit}".strip()
    if is_traced(value):
        # A traced value cannot raise, so it is held to its range.
        value = jnp.clip(jnp.nan_to_num(jnp.asarray(value, jnp.float32)), allowed.low, allowed.high)
    else:
        try:
            value = np.asarray(value, np.float64).clip(-1e38, 1e38).astype(np.float32)
        except (TypeError, ValueError, OverflowError):
            raise SpaceGodError(f"param {name!r} must be a number {span}, not {value!r:.40}") from None
        outside = value[~((value >= allowed.low) & (value <= allowed.high))]
        if outside.size:
            raise SpaceGodError(f"param {name!r} must be {span}, not {outside[0]:g}")
    if value.shape not in ((), shape[:1], shape, *[(1, *shape[1:])] * (len(shape) == 2)):
        finer = [f"one for each {what}, {shape[:axes]}" for axes, what in enumerate(FINER[: len(shape)], 1)]
        raise SpaceGodError(f"param {name!r} must be {', or '.join([f'one number {span}', *finer])}, not {value.shape}")
    return value


def callsigns(teams: tuple[int, ...]) -> list[str]:
    """Each seat's side and number: blue_0, red_0."""
    return [f"{SIDES[team]}_{teams[:seat].count(team)}" for seat, team in enumerate(teams)]
