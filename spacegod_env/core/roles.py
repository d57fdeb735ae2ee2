"""Roles, and what a seat in one sees and may do."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.fields import Layout

TICK = 1 / 30  # s of physics
INSTANT = 1e-4  # s; timers this close to zero have run out, whatever float32 made of them
LONG_AGO = 1e4  # s since something that has not yet happened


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

    @property
    def choices(self) -> tuple[int, ...]:
        """How many settings each action has under `actions="discrete"`."""
        return tuple(len(entry.levels) for entry in self.action.fields)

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
