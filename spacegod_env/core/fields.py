"""Named fields: how a flat observation or action maps to a ship's systems.

A system is a dataclass whose members are declared with `reading`, `lever` or `button`. Rules and
controllers handle systems in SI units; a `Layout` scales them to and from flat vectors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from spacegod_env.core.vectors import Vec3

T = TypeVar("T")


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    unit: str = ""
    scale: float = 1.0  # the quantity, in `unit`, that reads as 1
    low: float = -1.0  # bounds of the scaled value
    high: float = 1.0
    levels: tuple[float, ...] = ()  # an action's settings under `actions="discrete"`


def reading(meaning: str, unit: str = "", *, scale: float = 1.0, low: float = -1.0, high: float = 1.0) -> Any:
    return field(metadata={"field": Field("", meaning, unit, scale, low, high)})


def lever(meaning: str, levels: tuple[float, ...]) -> Any:
    return field(metadata={"field": Field("", meaning, levels=levels)})


def button(meaning: str) -> Any:
    """Pressed above zero."""
    return lever(meaning, (-1.0, 1.0))


def strongest(*buttons: Array) -> Array:
    """Which of several buttons is pressed hardest, the first among equals, or -1 for none."""
    which, hardest = jnp.full(buttons[0].shape, -1, jnp.int32), jnp.zeros_like(buttons[0])
    for index, setting in enumerate(buttons):
        which, hardest = jnp.where(setting > hardest, index, which), jnp.maximum(setting, hardest)
    return which


def _parts(name: str, kind: object) -> list[str]:
    return [f"{name}.{axis}" for axis in "xyz"] if kind is Vec3 else [name]


@dataclass(frozen=True)
class Layout:
    """The systems that a task includes, in the order of its flat vector."""

    systems: tuple[tuple[str, type], ...]

    @staticmethod
    def of(**systems: type) -> "Layout":
        return Layout(tuple(systems.items()))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(
            replace(member.metadata["field"], name=name)
            for prefix, system in self.systems
            for member in fields(system)
            for name in _parts(f"{prefix}.{member.name}", member.type)
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def bounds(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        low, high = np.array([(entry.low, entry.high) for entry in self.fields], np.float32).T
        return low, high

    def write(self, systems: Mapping[str, object]) -> list[Array]:
        """One scaled and bounded array for each field. Systems that the layout lacks are left out."""
        values = jax.tree.leaves([systems[prefix] for prefix, _ in self.systems])
        return [
            jnp.clip(jnp.asarray(value, jnp.float32) * (1 / entry.scale), entry.low, entry.high)
            for value, entry in zip(values, self.fields, strict=True)
        ]

    def read(self, prefix: str, system: type[T], values: Array | Sequence[Array]) -> T:
        """One system from values indexed by field. A system that the layout lacks reads as zero."""

        def value(name: str) -> Array:
            if name not in self.names:
                return jnp.zeros_like(values[0])
            index = self.names.index(name)
            return values[index] * self.fields[index].scale

        members = []
        for member in fields(system):  # type: ignore[arg-type]
            parts = [value(name) for name in _parts(f"{prefix}.{member.name}", member.type)]
            members.append(Vec3(*parts) if member.type is Vec3 else parts[0])
        return system(*members)

    def read_all(self, systems: type[T], values: Array | Sequence[Array]) -> T:
        """A dataclass of systems, each under its member's name."""
        return systems(**{name: self.read(name, kind, values) for name, kind in systems.__annotations__.items()})


def absent(system: type[T], like: Array) -> T:
    """A system that reads zero."""
    return Layout(()).read("", system, [like])
