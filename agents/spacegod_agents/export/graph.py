"""From a traced JAX function to an ONNX graph, so that an exported pilot is the very code that flies here."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import jax
import numpy as np
import onnx
from jax.extend.core import Var
from jax.interpreters.partial_eval import dce_jaxpr
from onnx import helper, numpy_helper

from spacegod_env.core.errors import SpaceGodError

OPSET, IR_VERSION = 15, 8  # old enough for the runtimes that engines embed

Value = str | np.ndarray  # a tensor's name in the graph, or a constant

SAME = {
    **{name: name.title() for name in ("abs", "add", "and", "div", "erf", "exp", "floor", "max", "min", "mul", "neg")},
    **{name: name.title() for name in ("not", "or", "round", "sqrt", "sub", "tanh")},
    **{"eq": "Equal", "gt": "Greater", "ge": "GreaterOrEqual", "lt": "Less", "le": "LessOrEqual", "copy": "Identity"},
}
ON_BOOLEANS = {"add": "Or", "max": "Or", "mul": "And", "min": "And"}


class Graph:
    """Each method that is named for a JAX primitive takes its step and its operands, and returns its result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[object, onnx.TensorProto] = {}
        self._numbers = count()

    def node(self, kind: str, *operands: Value, **attributes: Any) -> str:
        name = f"{kind}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(kind, list(map(self.named, operands)), [name], **attributes))
        return name

    def named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        key = value.dtype, value.shape, value.tobytes()
        return self.constants.setdefault(key, numpy_helper.from_array(value, f"constant_{len(self.constants)}")).name

    def run(self, program: Any, operands: Sequence[Value]) -> list[Value]:
        """The results of a closed jaxpr. Whatever does not depend on the graph's inputs is worked out now."""
        jaxpr, needed = dce_jaxpr(program.jaxpr, [True] * len(program.jaxpr.outvars))
        known: dict[Any, Value] = dict(zip(jaxpr.constvars, map(np.asarray, program.consts), strict=True))
        known |= zip(jaxpr.invars, (value for value, used in zip(operands, needed, strict=True) if used), strict=True)

        def read(variables: Sequence[Any]) -> list[Value]:
            return [
                known[each] if isinstance(each, Var) else np.asarray(each.val, each.aval.dtype) for each in variables
            ]

        for step in jaxpr.eqns:
            results = self._step(step, read(step.invars))
            known |= zip(step.outvars, results if isinstance(results, list | tuple) else [results], strict=True)
        return read(jaxpr.outvars)

    def _step(self, step: Any, operands: list[Value]) -> Any:
        name = step.primitive.name
        if name == "jit":
            return self.run(step.params["jaxpr"], operands)
        if name == "cond" and step.params.get("branches_platforms"):
            return self.run(step.params["branches"][-1], operands[1:])  # the plain side of a fence
        if not any(isinstance(each, str) for each in operands):
            return jax.tree.map(np.asarray, step.primitive.bind(*operands, **step.params))
        if name in SAME:
            return self.node(
                ON_BOOLEANS.get(name, SAME[name]) if _is_boolean(step.invars[0]) else SAME[name], *operands
            )
        if not hasattr(self, name):
            raise SpaceGodError(f"the controller uses {name}, which the export cannot write")
        return getattr(self, name)(step, *operands)

    def ne(self, step: Any, *operands: Value) -> str:
        return self.node("Not", self.node("Equal", *operands))

    def integer_pow(self, step: Any, base: Value) -> str:
        return self.node("Pow", base, np.array(step.params["y"], np.float32))

    def square(self, step: Any, base: Value) -> str:
        return self.node("Mul", base, base)

    def select_n(self, step: Any, which: Value, otherwise: Value, chosen: Value) -> str:
        if _is_boolean(step.outvars[0]):
            return self.node(
                "Or", self.node("And", which, chosen), self.node("And", self.node("Not", which), otherwise)
            )
        return self.node("Where", which, chosen, otherwise)

    def convert_element_type(self, step: Any, value: Value) -> str:
        return self.node("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(step.params["new_dtype"])))

    def reshape(self, step: Any, value: Value) -> str:
        return self.node("Reshape", value, _whole(step.outvars[0].aval.shape))

    squeeze = reshape

    def broadcast_in_dim(self, step: Any, value: Value) -> str:
        shape, kept = step.params["shape"], np.ones(len(step.params["shape"]), np.int64)
        kept[list(step.params["broadcast_dimensions"])] = step.invars[0].aval.shape
        value = self.node("Reshape", value, kept)
        return value if tuple(kept) == shape else self.node("Expand", value, _whole(shape))

    def concatenate(self, step: Any, *parts: Value) -> str:
        return self.node("Concat", *parts, axis=step.params["dimension"])

    def stack(self, step: Any, *parts: Value) -> str:
        axis = step.params["axis"]
        return self.node("Concat", *(self.node("Unsqueeze", part, _whole([axis])) for part in parts), axis=axis)

    def unstack(self, step: Any, value: Value) -> list[str]:
        return [self.node("Gather", value, _whole(row), axis=step.params["axis"]) for row in range(len(step.outvars))]

    def split(self, step: Any, value: Value) -> list[str]:
        ends, axis = np.cumsum(step.params["sizes"]), _whole([step.params["axis"]])
        return [
            self.node("Slice", value, _whole([a]), _whole([b]), axis) for a, b in zip([0, *ends], ends, strict=False)
        ]

    def slice(self, step: Any, value: Value) -> str:
        starts, ends = step.params["start_indices"], step.params["limit_indices"]
        axes, strides = range(len(starts)), step.params["strides"] or [1] * len(starts)
        return self.node("Slice", value, *map(_whole, (starts, ends, axes, strides)))

    def gather(self, step: Any, value: Value, indices: Value) -> str:
        """Only at fixed indices: running the step on a count of the elements shows which it takes."""
        like = step.invars[0].aval
        places = step.primitive.bind(np.arange(like.size, dtype=like.dtype).reshape(like.shape), indices, **step.params)
        return self.node("Gather", self.node("Reshape", value, _whole([-1])), _whole(places))

    def dot_general(self, step: Any, left: Value, right: Value) -> str:
        assert step.params["dimension_numbers"] == (((step.invars[0].aval.ndim - 1,), (0,)), ((), ()))
        return self.node("MatMul", left, right)

    def cumsum(self, step: Any, value: Value) -> str:
        return self.node("CumSum", value, _whole(step.params["axis"]), reverse=step.params["reverse"])

    def reduce_sum(self, step: Any, value: Value) -> str:
        return self.node("ReduceSum", value, _whole(step.params["axes"]), keepdims=0)

    def reduce_max(self, step: Any, value: Value) -> str:
        return self.node("ReduceMax", value, axes=step.params["axes"], keepdims=0)

    def argmax(self, step: Any, value: Value) -> str:
        place = self.node("ArgMax", value, axis=step.params["axes"][0], keepdims=0)
        return self.node("Cast", place, to=onnx.TensorProto.INT32)


def to_onnx(
    function: Callable[..., Sequence[Any]], inputs: Mapping[str, tuple[int, ...]], outputs: Sequence[str]
) -> onnx.ModelProto:
    """`function` takes float32 arrays of the shapes in `inputs`, and returns one for each of `outputs`."""
    graph, program = Graph(), jax.make_jaxpr(function)(*(np.zeros(shape, np.float32) for shape in inputs.values()))
    for name, result in zip(outputs, graph.run(program, list(inputs)), strict=True):
        graph.nodes.append(helper.make_node("Identity", [graph.named(result)], [name]))
    shapes = inputs, {name: like.shape for name, like in zip(outputs, program.out_avals, strict=True)}
    given, made = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, end[name]) for name in end] for end in shapes
    )
    whole = helper.make_graph(graph.nodes, "pilot", given, made, initializer=list(graph.constants.values()))
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(whole, opset_imports=opsets, ir_version=IR_VERSION, producer_name="spacegod-env")
    onnx.checker.check_model(model, full_check=True)
    return model


def _whole(numbers: Any) -> np.ndarray:
    return np.array(numbers, np.int64)


def _is_boolean(variable: Any) -> bool:
    return bool(variable.aval.dtype == bool)
