"""Copies a network into the graph."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from headseg_runtime.support.onnx_net import OnnxNet, load_session

from .graph import Value
from .tensor import GRAPH, Tensor, stands_in_for

# Any size serves to learn how many planes each output has.
_TRIAL_SIDE = 64


@stands_in_for(OnnxNet.__call__)
def _run(net: OnnxNet, planes: Tensor) -> list[Tensor]:
    graph, given = GRAPH.get(), planes[None].value
    inner, prefix = onnx.load_from_string(_simplified(net.model)).graph, graph.new_name()

    def renamed(name: str) -> str:
        return given.name if name == inner.input[0].name else name and f"{prefix}.{name}"

    for constant in inner.initializer:
        name, array = renamed(constant.name), numpy_helper.to_array(constant)
        # Kernels in 16 bits halve the file.
        if array.ndim == 4 and array.dtype == np.float32:
            halves = graph.weights(array.astype(np.float16))
            graph.block.nodes.append(helper.make_node("Cast", [halves], [name], to=TensorProto.FLOAT))
        else:
            graph.block.constants.append(numpy_helper.from_array(array, name))
    for node in inner.node:
        node.input[:], node.output[:] = map(renamed, list(node.input)), map(renamed, list(node.output))
    graph.block.nodes += inner.node
    sides = planes.dims[1:]
    trial = net(np.zeros((len(planes), *(side or _TRIAL_SIDE for side in sides)), np.float32))
    dims = [
        (1, len(one), *(side and length for side, length in zip(sides, one.shape[1:], strict=True))) for one in trial
    ]
    values = (Value(renamed(name), given.dtype, dim) for name, dim in zip(net.outputs, dims, strict=True))
    return [Tensor(value).without_batch() for value in values]


@cache
def _simplified(model: bytes) -> bytes:
    """With its normalisations folded into the kernels, which an app would otherwise wait for at every start."""
    with tempfile.TemporaryDirectory() as folder:
        load_session(model, simplified_to=Path(folder, "net.onnx"))
        return Path(folder, "net.onnx").read_bytes()
