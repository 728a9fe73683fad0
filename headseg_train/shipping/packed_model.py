"""The one file of a package: the ONNX file, with the package's steps and facts as JSON on its last line.

That line is an entry of the model's metadata, so the file stays one that any onnxruntime loads. The steps hold no
networks of their own, and read their weights from the same file as external data.
"""

import base64
import json
import zlib
from typing import Any

import numpy as np
import onnx
from onnx.external_data_helper import set_external_data

from headseg_runtime import Segmenter
from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.errors import ArgumentError

from .following import Following
from .npm_facts import npm_facts
from .pip.model import MODEL_NAME, Model
from .recording.recorder import recorded
from .single_file import matting_for, require_agreement, single_file
from .steps import Named, Step, Steps, inputs_of

# Each of these makes onnxruntime check the whole graph once more at the start, and speeds up nothing in it.
_IDLE_OPTIMIZERS = [
    "GatherSliceToSplitFusion",
    "Level1_RuleBasedTransformer",
    "Level2_RuleBasedTransformer",
    "MatMulAddFusion",
    "MatmulTransposeFusion",
    "ReshapeFusion",
    "TransposeOptimizer",
    "TransposeOptimizer_CPUExecutionProvider",
]
# In bytes. A smaller constant takes no more room than a note of where it lies.
_LEAST_SHARED = 256


def packed_model(bundle: Bundle, *, for_npm: bool) -> bytes:
    """Its plain cutout is tried against the runtime before it is handed out."""
    data = single_file(bundle, with_colors=True, light=for_npm)
    assert bundle.network and bundle.detector
    steps = Steps(bundle, bundle.network, matting_for(for_npm)).by_name()
    following = Following(bundle.detector, bundle.network)
    steps |= following.by_name() if for_npm else {}
    facts = {
        "steps": {
            name: _packed(step, inputs_of(bundle.network, name) | following.inputs, data)
            for name, step in steps.items()
        },
        "idle_optimizers": _IDLE_OPTIMIZERS,
        "refusals": {"without": _refusal(bundle.require_parts), "shoulders": _refusal(bundle.require_body)},
    } | (npm_facts() if for_npm else {})
    # Two messages in a row are read as one.
    entry = onnx.StringStringEntryProto(key="steps", value="\n" + json.dumps(facts))
    data += onnx.ModelProto(metadata_props=[entry]).SerializeToString()
    model = Model(data)
    require_agreement(Segmenter(bundle), lambda rgb: _alpha_by(model, rgb))
    return data


def _packed(step: Step, inputs: Any, file: bytes) -> dict[str, Any]:
    def renewed(given: Named) -> Named:
        """An output cannot have the name of an input."""
        return {f"new_{name}": value for name, value in step(given).items()}

    model, has_network = recorded(renewed, inputs), False
    for constant in model.graph.initializer:
        if len(constant.raw_data) >= _LEAST_SHARED and (offset := file.find(constant.raw_data)) >= 0:
            has_network |= constant.data_type == onnx.TensorProto.FLOAT16
            set_external_data(constant, MODEL_NAME, offset, len(constant.raw_data))
            constant.ClearField("raw_data")
    return {"graph": base64.b64encode(zlib.compress(model.SerializeToString())).decode(), "has_network": has_network}


def _refusal(require: Any) -> str | None:
    try:
        require()
    except ArgumentError as error:
        return str(error)
    return None


def _alpha_by(model: Model, rgb: np.ndarray) -> np.ndarray:
    image = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
    given: Named = {
        "image": image,
        "photo_size": rgb.shape[1::-1],
        "every": [0],
        "near": np.empty((0, 2)),
        "without": [0] * 4,
    }
    given |= model.run("find", given)
    if not len(given["chosen"]):
        return np.zeros(rgb.shape[:2])
    return model.cutout(given | {"number": given["chosen"], "is_translucent": [0], "coarseness": [1]})[..., 3] / 255
