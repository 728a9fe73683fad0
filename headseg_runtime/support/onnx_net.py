"""Runs an ONNX network with onnxruntime."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import BundleError
from .portable import primitive
from .quiet_onnxruntime import quiet_onnxruntime

MID_GREY, COLOR_SPREAD = 116.0, 58.0


def color_planes(rgb: np.ndarray) -> np.ndarray:
    """An 8-bit picture (height, width, 3) as the networks take it: (3, height, width), about unit spread."""
    planes = rgb.transpose(2, 0, 1).astype(np.float32, order="C")
    planes -= MID_GREY
    planes *= 1 / COLOR_SPREAD
    return planes


class OnnxNet:
    """Safe to call from many threads. Each call runs on the caller's thread alone."""

    def __init__(self, model: bytes, name: str, outputs: tuple[str, ...]) -> None:
        self.model = model
        self.name = name
        self.outputs = outputs
        self._session: Any = None
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[bytes, str, tuple[str, ...]]]:
        return OnnxNet, (self.model, self.name, self.outputs)

    @primitive
    def __call__(self, planes: np.ndarray) -> list[np.ndarray]:
        """The outputs, each (channels, height, width), for one input of that form."""
        try:
            with self._loading:
                self._session = self._session or load_session(self.model)
            return [output[0] for output in self._session.run(self.outputs, {"planes": planes[None]})]
        except Exception as error:  # onnxruntime's errors share no other base
            raise BundleError(f"onnxruntime cannot run the {self.name}: {error}") from error


def load_session(model: bytes, *, simplified_to: Path | None = None) -> Any:
    """`simplified_to` gets the model as onnxruntime rewrites it for any machine."""
    onnxruntime = quiet_onnxruntime()
    options = onnxruntime.SessionOptions()
    # These networks are too small to gain from more threads; a batch gives each core a photo.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.log_severity_level = 4
    if simplified_to:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(simplified_to)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def input_size(extent: np.ndarray, block: int = 16) -> np.ndarray:
    """The least width and height that cover `extent` in whole blocks of pixels, as a U-Net needs."""
    return block * np.ceil(extent / block - 1e-4)
