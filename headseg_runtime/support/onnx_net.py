"""Runs an ONNX network with cv2.dnn."""

import threading

import cv2
import numpy as np

from ..errors import BundleError

MID_GREY = 116.0


def color_planes(rgb: np.ndarray) -> np.ndarray:
    """An 8-bit picture (height, width, 3) as the networks take it: (3, height, width), about unit spread."""
    planes = rgb.transpose(2, 0, 1).astype(np.float32, order="C")
    planes -= MID_GREY
    planes *= 1 / 58
    return planes


class OnnxNet:
    """Safe to call from many threads."""

    def __init__(self, model: bytes, outputs: tuple[str, ...]) -> None:
        self._model = np.frombuffer(model, np.uint8)
        self._outputs = outputs
        self._local = threading.local()

    def __reduce__(self) -> tuple[type, tuple[bytes, tuple[str, ...]]]:
        return OnnxNet, (self._model.tobytes(), self._outputs)

    def __call__(self, planes: np.ndarray) -> list[np.ndarray]:
        """The outputs, each (channels, height, width), for one input of that form."""
        # Threads that share a Net abort the process, and a Net whose input size changes plans itself anew.
        nets = vars(self._local).setdefault("by_shape", {})
        try:
            if planes.shape not in nets:
                nets[planes.shape] = cv2.dnn.readNetFromONNX(self._model)
            net = nets[planes.shape]
            net.setInput(planes[None])
            return [output[0] for output in net.forward(self._outputs)]
        except cv2.error as error:
            raise BundleError(f"OpenCV cannot run the bundle's network: {error.err}") from error
