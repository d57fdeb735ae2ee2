"""A pytree as one buffer for each dtype. Python pays for every array that crosses into a jitted call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any, Generic, TypeVar

import jax
import jax.numpy as jnp

from spacegod_env.core.pytrees import pytree, static

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Plan:
    structure: Any
    dtypes: tuple[Any, ...]  # of each buffer
    places: tuple[tuple[int, slice, tuple[int, ...]], ...]  # each leaf's buffer, span and shape

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is the same object, or it would compile again."""
        return _plan, (self.structure, tuple((self.dtypes[index], shape) for index, _, shape in self.places))


@cache  # equal plans are one object, so jit compares them by identity
def _plan(structure: Any, leaves: tuple[tuple[Any, tuple[int, ...]], ...]) -> Plan:
    filled = {dtype: 0 for dtype, _ in leaves}
    places = []
    for dtype, shape in leaves:
        places.append((list(filled).index(dtype), slice(filled[dtype], filled[dtype] + prod(shape)), shape))
        filled[dtype] += prod(shape)
    return Plan(structure, tuple(filled), tuple(places))


@pytree
class Packed(Generic[T]):
    buffers: list[Any]
    plan: Plan = static()

    def unpack(self, convert: Callable[[Any], Any] = lambda buffer: buffer) -> T:
        """The tree, as views of the buffers once `convert` has made them NumPy's or PyTorch's."""
        buffers = [convert(buffer) for buffer in self.buffers]
        leaves = [buffers[index][span].reshape(shape) for index, span, shape in self.plan.places]
        tree: T = self.plan.structure.unflatten(leaves)
        return tree


@jax.jit
def pack(tree: T) -> Packed[T]:
    leaves, structure = jax.tree.flatten(tree)
    plan = _plan(structure, tuple((leaf.dtype, leaf.shape) for leaf in leaves))
    return Packed([jnp.concatenate([x.ravel() for x in leaves if x.dtype == dtype]) for dtype in plan.dtypes], plan)
