"""Running a whole stage as one compiled function.

A step is hundreds of small loops. XLA's CPU runtime launches and compiles each on its own, which for a
small batch costs more than the arithmetic does.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import jax
from jax.experimental.scheduling_groups import xla_metadata_call
from jax.extend.core import Jaxpr, jaxprs_in_params

P = ParamSpec("P")
T = TypeVar("T")

LARGEST = 2**20  # elements in an array; past it, XLA's threads are worth more than the launches cost

# What XLA can emit inside another function. A sort, a scatter or a matrix product, which a user's controller
# or reward may hold, needs the runtime.
INLINE = frozenset(
    """
    abs add and argmax atan2 bitcast_convert_type broadcast_in_dim ceil clamp concatenate cond convert_element_type
    copy cos custom_jvp_call div dynamic_slice eq exp expm1 floor gather ge gt integer_pow iota is_finite jit le le_to
    log log1p lt lt_to max min mul ne neg not optimization_barrier or platform_index pow random_unwrap random_wrap
    reduce_and reduce_max reduce_min reduce_or reduce_sum rem reshape round rsqrt scan select_n shift_left
    shift_right_logical sign sin slice split sqrt square squeeze stack sub tanh tile transpose unstack while
    xla_metadata_call xor
    """.split()  # noqa: SIM905 (a list would take a line for each)
)


def as_one_kernel(rule: Callable[P, T]) -> Callable[P, T]:
    """`rule`, with the same results. Only a CPU treats it differently."""

    @wraps(rule)
    def stage(*args: P.args, **kwargs: P.kwargs) -> T:
        run = jax.jit(lambda: rule(*args, **kwargs))
        result: T
        if _fits(run.trace().jaxpr.jaxpr, set()):
            whole: Any = xla_metadata_call(run, xla_cpu_small_call="true", inlineable="false")  # type: ignore[no-untyped-call]
            result = jax.lax.platform_dependent(cpu=whole, default=run)
        else:
            result = run()
        return result

    return stage


def _fits(program: Jaxpr, passed: set[Jaxpr]) -> bool:
    if program in passed:
        return True
    passed.add(program)
    return all(
        step.primitive.name in INLINE
        and all(getattr(value.aval, "size", 0) <= LARGEST for value in step.outvars)
        and all(_fits(inner, passed) for inner in jaxprs_in_params(step.params))
        for step in program.eqns
    )
