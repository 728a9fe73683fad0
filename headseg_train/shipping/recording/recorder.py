"""Runs a portable function on tensors, and gives the graph that does the same."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from headseg_runtime.support import portable

from . import arithmetic, control, indexing, layout, masks, networks, pictures, pixels, reductions  # noqa: F401 (stand-ins)
from .graph import OPSET, Graph, Value, read_by
from .tensor import GRAPH, Tensor, has_tensor, record, tensor

Shape = Sequence[int | str]


class Input(NamedTuple):
    dtype: Any
    shape: Shape
    """A name stands for any length."""
    default: Any = None


def recorded(
    function: Callable[[dict[str, Tensor]], Mapping[str, Any]],
    inputs: Mapping[str, Input],
    shapes: Mapping[str, Shape] | None = None,
) -> onnx.ModelProto:
    """The function gets the inputs and gives the outputs by name. The graph lacks the inputs that it does not use."""

    def written() -> onnx.GraphProto:
        graph, values = Graph(), {}
        GRAPH.set(graph)
        portable.RECORDER.set(_run_or_record)
        for name, (dtype, shape, default) in inputs.items():
            values[name] = Value(name, np.dtype(dtype), tuple(None if isinstance(n, str) else n for n in shape))
            if default is not None:
                graph.block.constants.append(numpy_helper.from_array(np.array(default, dtype), name))
        results = function({name: Tensor(value) for name, value in values.items()}).items()
        made = [graph.copy(tensor(one).value, name).described((shapes or {}).get(name)) for name, one in results]
        proto = graph.block.written([], made)
        used = {name for node in proto.node for name in read_by(node)}
        proto.input.extend(value.described(inputs[name].shape) for name, value in values.items() if name in used)
        return proto

    return helper.make_model(copy_context().run(written), opset_imports=[OPSET], ir_version=8)


def _run_or_record(primitive: Any, *arguments: Any, **options: Any) -> Any:
    is_control = primitive in (portable.either, portable.fold)
    if is_control or has_tensor([*arguments, *options.values()]):
        return record(primitive, *arguments, **options)
    return primitive.__wrapped__(*arguments, **options)
