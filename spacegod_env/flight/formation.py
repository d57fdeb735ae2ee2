"""Several families in one batch. Each model runs on its own slots alone."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.params import Params
from spacegod_env.flight.families import Assist, Family
from spacegod_env.flight.state import Body, Helm

T = TypeVar("T")


@dataclass(frozen=True)
class Formation:
    families: tuple[Family, ...]  # each slot's

    @property
    def spare(self) -> dict[str, float]:
        """Handling figures for a slot to carry, unused, where they belong to another slot's family."""
        return {name: value for family in self.families for name, value in family.defaults}

    def uses(self, handling: type) -> np.ndarray:
        """(slots, 1): the slots whose family has this handling table."""
        return np.array([[issubclass(family.handling, handling)] for family in self.families])

    def assist(self, body: Body, helm: Helm, drive: Array, params: Params) -> Assist:
        parts, first = [], 0
        # Families that differ only in their figures are one run.
        for _, run in groupby(self.families, key=lambda family: (family.model, family.handling)):
            family, *others = run
            rows = slice(first, first := first + 1 + len(others))
            parts.append(_on_rows(family.assist, rows, body, helm, drive, params))
        return parts[0] if len(parts) == 1 else _joined(parts, [part.ahead.shape for part in parts])


def _on_rows(rule: Callable[..., T], rows: slice, *arguments: Any) -> T:
    # What both sides share, such as the size of a course, has no slot axis.
    return rule(*jax.tree.map(lambda leaf: leaf[rows] if leaf.ndim > 1 else leaf, arguments))


def _joined(parts: list[Assist], shapes: list[tuple[int, ...]]) -> Assist:
    joined: Assist = jax.tree.map(lambda *leaves: jnp.concatenate(list(map(jnp.broadcast_to, leaves, shapes))), *parts)
    return joined
