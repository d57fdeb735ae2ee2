"""Frozen dataclasses that JAX can trace through."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def pytree(cls: type[T]) -> type[T]:
    # Compared by identity, so that `jax.jit(task.step)` can hash the bound method.
    return jax.tree_util.register_dataclass(dataclass(frozen=True, eq=False)(cls))


def static() -> Any:
    """A field that shapes the compiled program: another value compiles again."""
    return field(metadata={"static": True})


def is_key(leaf: Any) -> bool:
    return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def select(condition: ArrayLike, chosen: T, otherwise: T) -> T:
    """`jnp.where` over two trees. Environments are last, so a (envs,) condition fits every leaf."""
    picked: T = jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)
    return picked
