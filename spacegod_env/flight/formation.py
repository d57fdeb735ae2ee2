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

    def uses(self, handling: type) -> np.ndarray:
        """(slots, 1): the slots whose family has this handling table."""
        return np.array([[issubclass(family.handling, handling)] for family in self.families])

    def assist(self, body: Body, helm: Helm, drive: Array, params: Params) -> Assist:
        parts, first = [], 0
        for family, slots in groupby(self.families):
            rows = slice(first, first := first + len(list(slots)))
            parts.append(_on_rows(family.assist, rows, body, helm, drive, params))
        return parts[0] if len(parts) == 1 else _joined(parts, [part.ahead.shape for part in parts])


def _on_rows(rule: Callable[..., T], rows: slice, *arguments: Any) -> T:
    # What both sides share, such as the size of a course, has no slot axis.
    return rule(*jax.tree.map(lambda leaf: leaf[rows] if leaf.ndim > 1 else leaf, arguments))


def _joined(parts: list[Assist], shapes: list[tuple[int, ...]]) -> Assist:
    joined: Assist = jax.tree.map(lambda *leaves: jnp.concatenate(list(map(jnp.broadcast_to, leaves, shapes))), *parts)
    return joined
