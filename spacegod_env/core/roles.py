"""Roles, and what a seat in one sees and may do."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.errors import SpaceGodError, unknown
from spacegod_env.core.fields import Layout

if TYPE_CHECKING:
    from spacegod_env.core.task import Masking

TICK = 1 / 30  # s of physics
INSTANT = 1e-4  # s; timers this close to zero have run out, whatever float32 made of them
LONG_AGO = 1e4  # s since something that has not yet happened


def menu(entries: int) -> tuple[float, ...]:
    """The levels of a `lever` that picks from a list. The first is neutral, so it should do nothing."""
    return tuple(entry / (entries - 1) for entry in range(entries))


def picked(setting: Array, entries: int) -> Array:
    """The entry of a `menu` that a setting is nearest."""
    return jnp.round(jnp.clip(setting, 0.0, 1.0) * (entries - 1)).astype(jnp.int32)


@dataclass(frozen=True)
class Role:
    """A kind of seat. Within one version, a field's name means the same in every task."""

    name: str
    version: int
    ticks: int  # physics ticks between decisions

    @property
    def period(self) -> float:
        """Seconds between decisions."""
        return self.ticks * TICK


@dataclass(frozen=True)
class Seat:
    """A role with the fields that one task includes."""

    role: Role
    observation: Layout
    action: Layout
    masking: "Masking | None" = None

    @property
    def choices(self) -> tuple[int, ...]:
        """How many settings each action has under `actions="discrete"`."""
        return tuple(len(entry.levels) for entry in self.action.fields)

    @property
    def spans(self) -> list[slice]:
        """Where each action's levels lie in a mask."""
        return [slice(*ends) for ends in pairwise(accumulate(self.choices, initial=0))]

    def mask(self, observation: Array) -> Array:
        """From (features, ...) to (every action's levels in a row, ...). With no `masking`, (actions, ...) of true."""
        shape = observation.shape[1:]
        if self.masking is None:
            return jnp.ones((len(self.action), *shape), bool)
        every: dict[str, list[ArrayLike]] = {entry.name: [True] * len(entry.levels) for entry in self.action.fields}
        for name, levels in self.masking(self.observation, observation).items():
            if name not in every:
                raise unknown("masked action", name, every)
            if len(levels) != len(every[name]):
                raise SpaceGodError(f"the mask of {name} must have {len(every[name])} levels, not {len(levels)}")
            every[name] = list(levels)
        return jnp.stack([jnp.broadcast_to(level, shape) for levels in every.values() for level in levels]).astype(bool)

    def permitted(self, orders: list[Array], mask: Array) -> list[Array]:
        """Each field's setting, or neutral where the level that it is nearest is masked."""
        kept = []
        for setting, entry, span in zip(orders, self.action.fields, self.spans, strict=True):
            least, allowed = jnp.full_like(setting, jnp.inf), jnp.ones(setting.shape, bool)
            for level, is_open in zip(entry.levels, mask[span], strict=True):
                gap = jnp.abs(setting - level)
                least, allowed = jnp.minimum(gap, least), jnp.where(gap < least, is_open, allowed)
            kept.append(jnp.where(allowed, setting, 0.0))
        return kept

    def from_discrete(self, choices: ArrayLike) -> Array:
        """Settings (..., actions) for indices; an index out of range is neutral."""
        settings = jnp.zeros(jnp.shape(choices), jnp.float32)
        for index, levels in enumerate(self._levels(0.0).T):
            settings = jnp.where(jnp.equal(choices, index), jnp.broadcast_to(levels, settings.shape), settings)
        return settings

    def to_discrete(self, settings: Array) -> Array:
        """The indices (..., actions) of the nearest settings."""
        levels = jnp.broadcast_to(self._levels(np.inf), (*settings.shape, max(self.choices)))
        return jnp.abs(settings[..., None] - levels).argmin(axis=-1)

    def _levels(self, padding: float) -> np.ndarray:
        width = max(self.choices)
        rows = [entry.levels + (padding,) * (width - len(entry.levels)) for entry in self.action.fields]
        return np.array(rows, np.float32)
