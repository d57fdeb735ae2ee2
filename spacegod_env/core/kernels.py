"""Running a whole step as one compiled function.

A step is hundreds of small loops. XLA's CPU runtime launches and compiles each on its own, which for a
small batch costs more than the arithmetic does.
"""

from collections.abc import Callable
from functools import partial, wraps
from inspect import getfullargspec
from typing import Any, ParamSpec, TypeVar, cast

import jax
import jax.numpy as jnp
from jax import Array
from jax.core import ShapedArray
from jax.experimental.scheduling_groups import xla_metadata_call
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params

from spacegod_env.core.params import is_traced
from spacegod_env.core.pytrees import is_key

P = ParamSpec("P")
T = TypeVar("T")

LARGEST = 2**20  # elements in an array; past it, XLA's threads are worth more than the launches cost

# What XLA can emit inside another function. A sort, a scatter or a product of matrices, which a user's controller
# or reward may hold, needs the runtime.
INLINE = frozenset(
    """
    abs add and argmax atan2 bitcast_convert_type broadcast_in_dim ceil clamp concatenate cond convert_element_type
    copy cos custom_jvp_call div dynamic_slice eq exp expm1 floor gather ge gt integer_pow iota is_finite jit le le_to
    log log1p lt lt_to max min mul ne neg not optimization_barrier or platform_index pow random_unwrap random_wrap
    reduce_and reduce_or rem reshape round rsqrt scan select_n shift_left
    shift_right_logical sign sin slice split sqrt square squeeze stack sub tanh tile transpose unstack while
    xla_metadata_call xor
    """.split()  # noqa: SIM905 (a list would take a line for each)
)
SUMS = frozenset({"cumsum", "dot_general", "reduce_max", "reduce_min", "reduce_sum"})
SHORT, WIDEST_LAYER = 4096, 256 * 256  # elements


def compiled(rule: Callable[P, T]) -> Callable[P, T]:
    """`jax.jit`, with keyword-only arguments static. Called on a CPU from outside any trace, it is one kernel."""
    fixed = getfullargspec(rule).kwonlyargs
    plain = jax.jit(rule, static_argnames=fixed)

    @partial(jax.jit, static_argnames=fixed)
    def whole(*args: Any, **kwargs: Any) -> Any:
        static = {name: kwargs.pop(name) for name in fixed if name in kwargs}

        def run(args: Any, kwargs: Any) -> tuple[T, Array]:
            return plain(*args, **kwargs, **static), _touched((args, kwargs))

        if not _fits(plain.trace(*args, **kwargs, **static).jaxpr.jaxpr, set()):
            return run(args, kwargs)
        as_one = xla_metadata_call(run, xla_cpu_small_call="true", inlineable="false")
        return jax.lax.platform_dependent(args, kwargs, cpu=as_one, default=run)

    @wraps(rule)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        result: T = plain(*args, **kwargs) if is_traced((args, kwargs)) else whole(*args, **kwargs)[0]
        return result

    return call


def _touched(inputs: object) -> Array:
    """A result that needs every input. The XLA of jax 0.10 aborts on a kernel that turns out not to use one.

    Inside a caller's trace this result would be dropped, which is why no kernel is made there.
    """
    arrays = (jax.random.key_data(leaf) if is_key(leaf) else leaf for leaf in jax.tree.leaves(inputs))
    return jnp.asarray(sum(array.ravel()[:1].astype(jnp.float32).sum() for array in arrays))


def _is_small(step: JaxprEqn) -> bool:
    """Sums that XLA does not hand to a library: short or whole-numbered ones, and a network's layer for one seat."""
    if step.primitive.name not in SUMS:
        return False
    (values, *others), result = [cast(ShapedArray, each.aval) for each in step.invars], step.outvars[0].aval
    if step.primitive.name == "dot_general":
        (matrix,), axes = others, step.params["dimension_numbers"]
        is_a_layer = axes == (((values.ndim - 1,), (0,)), ((), ())) and matrix.ndim == 2 and matrix.size <= WIDEST_LAYER
        for_one_seat = values.size == matrix.shape[0] < SHORT
        return bool(is_a_layer and for_one_seat and values.dtype == matrix.dtype == jnp.float32)
    nothing_to_add = values.size == cast(ShapedArray, result).size
    exact = step.primitive.name != "cumsum" and (nothing_to_add or values.dtype in (jnp.int32, jnp.uint32, jnp.bool_))
    return bool(values.size < SHORT or exact)


def _fits(program: Jaxpr, passed: set[Jaxpr]) -> bool:
    if program in passed:
        return True
    passed.add(program)
    return all(
        (step.primitive.name in INLINE or _is_small(step))
        and all(getattr(value.aval, "size", 0) <= LARGEST for value in step.outvars)
        and all(_fits(inner, passed) for inner in jaxprs_in_params(step.params))
        for step in program.eqns
    )
