"""Runs the steps that the package's model holds on its last line."""

import base64
import json
import threading
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from headseg_runtime.support.quiet_onnxruntime import quiet_onnxruntime

MODEL_NAME = "heads.onnx"


class Model:
    """Safe to call from many threads. Each call runs on the caller's thread alone."""

    def __init__(self, data: bytes) -> None:
        self._data, self._facts = data, json.loads(data[data.rindex(b"\n") :])
        self.refusals: dict[str, str | None] = self._facts["refusals"]
        """Why the bundle cannot do without a part, or give shoulders."""
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()

    def run(self, step: str, given: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """It takes what it needs of what is given: pictures as arrays of bytes, and anything else as numbers."""
        with self._loading:
            session = self._sessions[step] = self._sessions.get(step) or self._loaded(self._facts["steps"][step])
        inputs = {
            one.name: np.asarray(given[one.name], np.uint8 if "uint8" in one.type else np.float32)
            for one in session.get_inputs()
        }
        names = (one.name.removeprefix("new_") for one in session.get_outputs())
        return dict(zip(names, session.run(None, inputs), strict=True))

    def cutout(self, given: Mapping[str, Any], kind: str = "", paste: str = "paste") -> np.ndarray:
        """RGBA of the photo's size."""
        recipe = self.run(paste + kind, {**given, **self.run("matte" + kind, given)})
        photo, side = given["shown" if paste == "paste_shown" else "image"], recipe["tiles"].shape[1]
        (height, width, _), rgba = photo.shape, np.zeros(photo.shape, np.uint8)
        for left, top, right, bottom in recipe["opaque"].astype(int).tolist():
            rgba[top:bottom, left:right] = photo[top:bottom, left:right]
        for (left, top), tile in zip(recipe["tile_corners"].astype(int).tolist(), recipe["tiles"], strict=True):
            rgba[top : top + side, left : left + side] = tile[: height - top, : width - left]
        return rgba

    def _loaded(self, step: dict[str, Any]) -> Any:
        onnxruntime = quiet_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # Its pool would keep the memory of the largest photo for ever.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        if not step["has_network"]:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_external_initializers_from_files_in_memory([MODEL_NAME], [self._data], [len(self._data)])
        graph, idle = zlib.decompress(base64.b64decode(step["graph"])), self._facts["idle_optimizers"]
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=idle)
