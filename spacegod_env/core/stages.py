"""Fences between the stages of a step."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

P = ParamSpec("P")
T = TypeVar("T")


def fenced(rule: Callable[P, T]) -> Callable[P, T]:
    """Compute a rule's results once and keep them in memory.

    XLA's CPU compiler recomputes a shared value inside every consumer, and jax 0.10 drops
    `optimization_barrier` too early to stop it. A branch that is always taken does stop it.
    Fence values that have many consumers.
    """

    @wraps(rule)
    def stage(*args: P.args, **kwargs: P.kwargs) -> T:
        run = jax.jit(lambda: rule(*args, **kwargs))

        def never() -> T:
            zeros: T = jax.tree.map(jnp.zeros_like, run.eval_shape())
            return zeros

        def on_cpu() -> T:
            result: T = jax.lax.cond(jax.lax.optimization_barrier(jnp.bool_(True)), run, never)
            return result

        with jax.named_scope(rule.__name__):
            result: T = jax.lax.platform_dependent(cpu=on_cpu, default=run)
        return result

    return stage


def only_if(needed: Array, change: Callable[[T], T], tree: T) -> T:
    """`change(tree)`, for a change that does nothing unless `needed`: a CPU then skips it."""
    run = jax.jit(change)

    def on_cpu(tree: T) -> T:
        # A loop of one turn or none works in place, where a branch would copy the whole tree.
        return jax.lax.while_loop(lambda turn: turn[0], lambda turn: (jnp.bool_(False), run(turn[1])), (needed, tree))[
            1
        ]

    changed: T = jax.lax.platform_dependent(tree, cpu=on_cpu, default=run)
    return changed
