"""Writes an ONNX graph as arithmetic on values."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT, BOOL, INT, BYTE = TensorProto.FLOAT, TensorProto.BOOL, TensorProto.INT64, TensorProto.UINT8
_TO_THE_END = 2**31


def _binary(kind: str, *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda own, other: own.graph.op(kind, *((other, own) if reflected else (own, other)))


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor. A single number has the shape (1,), and pictures are (1, channels, height, width)."""

    graph: "Graph"
    name: str

    __array_ufunc__ = None
    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", reflected=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", reflected=True)
    __gt__, __lt__, __and__, __or__ = _binary("Greater"), _binary("Less"), _binary("And"), _binary("Or")
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", reflected=True)

    def __invert__(self) -> "Value":
        return self.op("Not")

    def __getitem__(self, index: int) -> "Value":
        """Along the first axis, which stays."""
        return self.part(0, index, index + 1)

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def part(self, axis: int, start: int, end: int = _TO_THE_END) -> "Value":
        return self.op("Slice", ints(start), ints(end), ints(axis))

    def to(self, kind: int) -> "Value":
        return self.op("Cast", to=kind)

    def shaped(self, *shape: int) -> "Value":
        return self.op("Reshape", ints(*shape))

    def total(self, kind: str = "ReduceSum") -> "Value":
        return self.op(kind).shaped(1)

    def clipped(self, low: Any, high: Any) -> "Value":
        return self.op("Max", low).op("Min", high)

    def where(self, then: Any, otherwise: Any) -> "Value":
        return self.op("Where", then, otherwise)


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class Graph:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        # One of each for the graph and for every branch or loop that is being written.
        self._nodes: list[list[onnx.NodeProto]] = [[]]
        self._constants: list[list[TensorProto]] = [[]]

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[Value]:
        """An input is a value, None to leave it out, or a constant. Plain numbers become float32."""
        names = ["" if given is None else self.value(given).name for given in inputs]
        outputs = [self._new() for _ in range(count)]
        self._nodes[-1].append(helper.make_node(kind, names, [output.name for output in outputs], **attributes))
        return outputs

    def value(self, given: Any) -> Value:
        if isinstance(given, Value):
            return given
        is_typed = isinstance(given, np.ndarray) and given.dtype != np.float64
        constant = self._new()
        self._constants[-1].append(
            numpy_helper.from_array(given if is_typed else np.array(given, np.float32), constant.name)
        )
        return constant

    def joined(self, *values: Any, axis: int = 0) -> Value:
        return self.op("Concat", *values, axis=axis)

    def network(self, model: bytes, planes: Value, outputs: Sequence[str]) -> list[Value]:
        """Takes in a copy of one of headseg's networks."""
        inner, prefix = onnx.load_from_string(model).graph, self._new().name

        def renamed(name: str) -> str:
            return planes.name if name == inner.input[0].name else name and f"{prefix}.{name}"

        for tensor in inner.initializer:
            tensor.name = renamed(tensor.name)
        for node in inner.node:
            node.input[:], node.output[:] = map(renamed, list(node.input)), map(renamed, list(node.output))
        self._constants[-1] += inner.initializer
        self._nodes[-1] += inner.node
        return [Value(self, renamed(name)) for name in outputs]

    def loop(
        self, rounds: Any, state: Sequence[Any], body: Callable[..., tuple[Value, Sequence[Value]]]
    ) -> list[Value]:
        """`body` takes the round's number and the state, all floats, and gives whether to go on and the new state."""
        inputs: dict[Value, int] = {self._new(): kind for kind in (INT, BOOL, *[FLOAT] * len(state))}
        number, _, *old = inputs

        def outputs() -> dict[Value, int]:
            goes_on, new = body(number.shaped(1).to(FLOAT), *old)
            return {goes_on.shaped(): BOOL} | {value.op("Identity"): FLOAT for value in new}

        count = self.value(rounds).to(INT).shaped()
        return self.ops("Loop", len(state), count, np.array(True), *state, body=self._inner(inputs, outputs))

    def either(self, condition: Value, kinds: Sequence[int], *branches: Callable[[], Sequence[Any]]) -> list[Value]:
        def written(branch: Callable[[], Sequence[Any]]) -> onnx.GraphProto:
            return self._inner(
                {}, lambda: dict(zip((self.op("Identity", one) for one in branch()), kinds, strict=True))
            )

        return self.ops("If", len(kinds), condition, then_branch=written(branches[0]), else_branch=written(branches[1]))

    def model(self, given: onnx.ValueInfoProto, outputs: dict[Value, onnx.ValueInfoProto]) -> onnx.ModelProto:
        nodes = [*self._nodes[0], *(helper.make_node("Identity", [v.name], [info.name]) for v, info in outputs.items())]
        graph = helper.make_graph(nodes, "headseg", [given], list(outputs.values()), self._constants[0])
        # The last opset in which the operators of the bundle's networks are unchanged, and the second with GridSample.
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8, producer_name="headseg"
        )

    def _new(self) -> Value:
        return Value(self, f"v{next(self._numbers)}")

    def _inner(self, inputs: dict[Value, int], write: Callable[[], dict[Value, int]]) -> onnx.GraphProto:
        self._nodes.append([])
        self._constants.append([])
        given, made = (
            [
                helper.make_tensor_value_info(v.name, kind, None if kind in (FLOAT, BYTE) else [])
                for v, kind in values.items()
            ]
            for values in (inputs, write())
        )
        return helper.make_graph(self._nodes.pop(), self._new().name, given, made, self._constants.pop())
