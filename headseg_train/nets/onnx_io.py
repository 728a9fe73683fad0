"""Writes a network as ONNX, and reads its weights back.

torch's exporter folds batch normalisation away, which fine-tuning needs back, and records source paths,
which a bundle must not hold. These networks have only five kinds of node, so they are written directly.
"""

import operator
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import fx, nn

from headseg_runtime.errors import BundleError

_HALF = ".half"


def to_onnx(model: nn.Module, input_shape: tuple[int, int, int], outputs: tuple[str, ...]) -> bytes:
    """Kernels are stored in 16 bits, which halves the file. OpenCV 4 needs a fixed input shape declared."""
    *steps, result = fx.symbolic_trace(model).graph.nodes
    names = {step: step.name for step in steps} | dict(zip(result.args[0], outputs, strict=True))
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def constant(name: str, tensor: torch.Tensor) -> str:
        values = tensor.detach().cpu().numpy()
        if values.ndim == 4:
            constants.append(numpy_helper.from_array(values.astype(np.float16), name + _HALF))
            nodes.append(helper.make_node("Cast", [name + _HALF], [name], to=TensorProto.FLOAT))
        else:
            constants.append(numpy_helper.from_array(values, name))
        return name

    for step in steps[1:]:
        inputs, output = [names[argument] for argument in step.args], [names[step]]
        if step.target is operator.add:
            nodes.append(helper.make_node("Add", inputs, output))
            continue
        layer = model.get_submodule(step.target)
        inputs += [
            constant(f"{step.target}.{name}", tensor)
            for name, tensor in layer.state_dict().items()
            if tensor.is_floating_point()
        ]
        match layer:
            case nn.Conv2d():
                shape: dict[str, Any] = {
                    "kernel_shape": layer.kernel_size,
                    "strides": layer.stride,
                    "pads": layer.padding * 2,
                }
                nodes.append(helper.make_node("Conv", inputs, output, group=layer.groups, **shape))
            case nn.BatchNorm2d():
                nodes.append(helper.make_node("BatchNormalization", inputs, output, epsilon=layer.eps))
            case nn.ReLU():
                nodes.append(helper.make_node("Relu", inputs, output))
            case nn.Upsample():
                scales = constant(f"{step.target}.scales", torch.tensor([1.0, 1, 2, 2]))
                # OpenCV 4 needs the coordinate mode spelt out.
                mode: dict[str, Any] = {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}
                nodes.append(helper.make_node("Resize", [*inputs, "", scales], output, **mode))
            case _:
                raise TypeError(f"no ONNX form for {layer}")

    graph = helper.make_graph(
        nodes,
        type(model).__name__,
        [helper.make_tensor_value_info(steps[0].name, TensorProto.FLOAT, [1, *input_shape])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None, None]) for name in outputs],
        constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7).SerializeToString()


def load_onnx_weights(model: nn.Module, serialized: bytes) -> None:
    stored = {
        tensor.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load_from_string(serialized).graph.initializer
    }
    wanted = {name: tensor for name, tensor in model.state_dict().items() if tensor.is_floating_point()}
    if any(name not in stored or stored[name].shape != tensor.shape for name, tensor in wanted.items()):
        raise BundleError("the base's network has another architecture; use --network scratch")
    model.load_state_dict({name: stored[name] for name in wanted}, strict=False)
