"""Collects the nodes of an ONNX graph, and knows the type and shape of each value."""

import itertools
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from headseg_runtime.support.digests import digest_of

# The last opset in which the operators of a bundle's networks are unchanged, and the second with GridSample.
OPSET = helper.make_opsetid("", 17)

Dims = tuple[int | None, ...]


@dataclass(frozen=True)
class Value:
    name: str
    dtype: np.dtype
    dims: Dims
    """None stands for a length that depends on the photo."""

    def described(self, dims: Sequence[int | str | None] | None = None) -> onnx.ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, kind, self.dims if dims is None else dims)


@dataclass
class Block:
    """The whole graph, a branch, or the body of a loop."""

    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    shapes: list[Value] = field(default_factory=list)
    """Those that onnxruntime cannot infer."""

    def written(self, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]) -> onnx.GraphProto:
        """Without what the outputs do not need."""
        needed, kept = {output.name for output in outputs}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(read_by(node))
                # onnxruntime's errors and profiles go by this name.
                node.name = node.output[0]
                kept.append(node)
        constants = [constant for constant in self.constants if constant.name in needed]
        shapes = [value.described() for value in self.shapes if value.name in needed]
        return helper.make_graph(kept[::-1], f"to_{outputs[0].name}", inputs, outputs, constants, value_info=shapes)


class Graph:
    def __init__(self) -> None:
        self.block = self._outermost = Block()
        self._numbers = itertools.count()
        self._constants: dict[str, onnx.TensorProto] = {}
        # What has been computed is not computed again, as far as the current block can see it.
        self._known: ChainMap[Any, Value] = ChainMap()

    def new_name(self) -> str:
        return f"v{next(self._numbers)}"

    def new(self, dtype: Any, dims: Dims) -> Value:
        return Value(self.new_name(), np.dtype(dtype), dims)

    def constant(self, array: np.ndarray) -> Value:
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._known:
            value = self._known[key] = self.new(array.dtype, array.shape)
            self._constants[value.name] = numpy_helper.from_array(array, value.name)
            self.block.constants.append(self._constants[value.name])
        return self._known[key]

    def weights(self, array: np.ndarray) -> str:
        """The name of a constant that the file holds once, however many blocks use it."""
        name = f"w{digest_of(array.tobytes() + str(array.shape).encode())[:10]}"
        if name not in self._constants:
            self._constants[name] = numpy_helper.from_array(array, name)
            self._outermost.constants.append(self._constants[name])
        return name

    def node(self, kind: str, inputs: Sequence[Value | None], dims: Dims | None = None, **attributes: Any) -> Value:
        """The last output of a new node. `dims` must be given where ONNX cannot infer them."""
        key = (kind, tuple(inputs), repr(attributes))
        if key not in self._known:
            schema, given = onnx.defs.get_schema(kind, OPSET.version), [value for value in inputs if value]
            names = [self.new_name() for _ in range(schema.min_output)]
            node = helper.make_node(kind, [value.name if value else "" for value in inputs], names, **attributes)
            types = {value.name: value.described().type for value in given} | {"": onnx.TypeProto()}
            data = {value.name: self._constants[value.name] for value in given if value.name in self._constants}
            made = onnx.shape_inference.infer_node_outputs(schema, node, types, data)[names[-1]].tensor_type
            if dims is None:
                assert made.HasField("shape"), f"the shape of {kind} is unknown"
                dims = tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in made.shape.dim)
            self.block.nodes.append(node)
            self._known[key] = Value(names[-1], helper.tensor_dtype_to_np_dtype(made.elem_type), dims)
        return self._known[key]

    def knows(self, kind: str, inputs: Sequence[Value], result: Value) -> None:
        """Spares a node that would only undo another."""
        self._known[kind, tuple(inputs), repr({})] = result

    def outputs(self, values: Sequence[Value]) -> list[Value]:
        """A block's outputs must come from its own nodes, and differ from each other."""
        unused = {name for node in self.block.nodes for name in node.output}
        results = []
        for value in values:
            results.append(value if value.name in unused else self.copy(value, self.new_name()))
            unused.discard(value.name)
        return results

    def copy(self, value: Value, name: str) -> Value:
        self.block.nodes.append(helper.make_node("Identity", [value.name], [name]))
        return Value(name, value.dtype, value.dims)

    @contextmanager
    def inner_block(self) -> Iterator[Block]:
        outer, self.block, self._known = self.block, Block(), self._known.new_child()
        yield self.block
        self.block, self._known = outer, self._known.parents


def read_by(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from read_by(inner)
