"""Records a function of one array, and runs it in onnxruntime."""

import numpy as np

from headseg_runtime.support.onnx_net import load_session
from headseg_train.shipping.recording.recorder import Input, recorded


def as_graph(function, shape=("height", "width"), dtype=np.float32):
    model = recorded(lambda inputs: {"result": function(inputs["given"])}, {"given": Input(dtype, shape)})
    session = load_session(model.SerializeToString())
    promised = [dim.dim_value if dim.HasField("dim_value") else None for dim in _dims_of(model.graph.output[0])]

    def run(given):
        [result] = session.run(None, {one.name: np.array(given, dtype, order="C") for one in session.get_inputs()})
        # Later steps take the lengths that the recorder believes in for constants.
        assert all(length in (None, found) for length, found in zip(promised, result.shape, strict=True))
        return result

    return run


def _dims_of(value):
    return value.type.tensor_type.shape.dim
