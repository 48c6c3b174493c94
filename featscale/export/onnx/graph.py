"""The graph from `x` to `y`. Each chain is traced once, for all of its columns."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from featscale.errors import FeatscaleError, listing
from featscale.export.expression import Constant, Expr, Identifier, case, walk
from featscale.export.onnx.rules import RULES
from featscale.export.trace import Tracer
from featscale.model.chain import Chain
from featscale.model.model import Model
from featscale.values.numbers import twins

# Fixed, so that a newer onnx package does not write what older runtimes refuse.
_OPSET, _IR_VERSION = 18, 8

_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "<": "Less",
    "<=": "LessOrEqual",
    "=": "Equal",
    ">=": "GreaterOrEqual",
    ">": "Greater",
    "AND": "And",
    "OR": "Or",
    "not": "Not",
    "negative": "Neg",
    "abs": "Abs",
    "sqrt": "Sqrt",
    "power": "Pow",
    "ln": "Log",
    "exp": "Exp",
    "tanh": "Tanh",
}


def graph(model: Model, chains: Sequence[Chain], inverse: bool) -> bytes:
    if model.by:
        raise FeatscaleError(
            "--by cannot be written in ONNX, because the input x has no place for a row's group",
            f"The sidecar has groups of {listing(model.by)}. Export it to Python or SQL.",
        )
    tracer, builder = Tracer("ONNX", RULES, inverse), _Builder()
    names: list[str] = []
    results = []
    for chain in chains:
        x: Any = Expr("columns", Identifier("x"), len(names), len(names) + len(chain.columns))
        for sentinel in () if inverse else model.origin.sentinels:
            for twin in twins(sentinel):
                x = case((x == twin, np.nan), otherwise=x)
        (y,) = tracer.chain(chain, [x])
        results.append(builder.build(tracer.on_ties(model, chain, x, y)))
        names += chain.columns
    builder.nodes.append(helper.make_node("Concat", results, ["y"], axis=1))

    shape: list[str | int] = ["rows", len(names)]
    given, result = (helper.make_tensor_value_info(n, TensorProto.DOUBLE, shape) for n in "xy")
    built = helper.make_model(
        helper.make_graph(builder.nodes, "featscale", [given], [result], builder.tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="featscale",
    )
    direction = "inverse" if inverse else "transform"
    helper.set_model_props(built, {"columns": json.dumps(names), "direction": direction})
    content: bytes = built.SerializeToString(deterministic=True)
    return content


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._stored: dict[object, str] = {}

    def build(self, root: Expr) -> str:
        """Add the nodes for an expression, and return the name of its value."""
        names: dict[int, str] = {}

        def name(arg: Any) -> str:
            if isinstance(arg, Constant):
                return self._tensor(arg.values if arg.varies else arg.values[0])
            return names[id(arg)]

        for node in walk([root]):
            names[id(node)] = self._operation(node.operation, node.args, name)
        return name(root)

    def _operation(self, operation: str, args: list[Any], name: Any) -> str:
        match operation:
            case "columns":
                start, stop = (int(arg.values[0]) for arg in args[1:])
                return self._node("Slice", "x", *(self._tensor([n]) for n in (start, stop, 1)))
            case "case":
                result = name(args[-1]) if len(args) % 2 else self._tensor(np.nan)
                for test, value in reversed(list(zip(args[::2], args[1::2], strict=False))):
                    result = self._node("Where", name(test), name(value), result)
                return result
            case "check":
                # ONNX has no assertion, but an index past the end is an error that names its node.
                index = self._cast(name(args[1]), TensorProto.INT64)
                label = f"check {len(self.nodes)}: a value {args[3]}"
                one = self._node("Gather", self._tensor([1.0]), index, name=label)
                return self._node("Mul", name(args[0]), one)
            case "single" | "whole":
                kind = TensorProto.FLOAT if operation == "single" else TensorProto.INT64
                return self._cast(self._cast(name(args[0]), kind), TensorProto.DOUBLE)
            case "element":
                return self._element(args[0].values, name(args[1]))
            case "row max" | "row sum":
                reduction = "ReduceMax" if operation == "row max" else "ReduceSum"
                return self._node(reduction, name(args[0]), self._tensor([1]))
            case "dot":
                return self._node("MatMul", name(args[1]), self._tensor(args[0].values.T))
        return self._node(_OPERATORS[operation], *map(name, args))

    def _element(self, table: Any, place: str) -> str:
        # There is NaN at place 0, and as far past the end as a search can go.
        width = 2 ** table.shape[1].bit_length() + 1
        padded = np.pad(table, [(0, 0), (1, width - 1 - table.shape[1])], constant_values=np.nan)
        starts = self._tensor(np.arange(len(table), dtype=np.int64) * width)
        index = self._node("Add", self._cast(place, TensorProto.INT64), starts)
        return self._node("Gather", self._tensor(padded.ravel()), index)

    def _cast(self, value: str, kind: int) -> str:
        return self._node("Cast", value, to=kind)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _tensor(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.int64) if array.dtype.kind == "i" else array
        key = array.dtype.kind, array.shape, array.tobytes()
        if key not in self._stored:
            self._stored[key] = f"constant{len(self.tensors)}"
            self.tensors.append(numpy_helper.from_array(array, self._stored[key]))
        return self._stored[key]
