"""Cuts the largest head out of a photo: `cutout("photo.jpg").save("head.png")`.

Where headseg is installed, `Segmenter.load` also takes this package's name.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from headseg_runtime.errors import PhotoError
from headseg_runtime.image.decoding import Source, decoded
from headseg_runtime.image.metadata import described
from headseg_runtime.support.quiet_onnxruntime import quiet_onnxruntime

MODEL = Path(__file__).with_name("heads.onnx")
# Each of these makes onnxruntime check the whole graph once more at the start, and speeds up nothing in it.
_IDLE_OPTIMIZERS = {
    "GatherSliceToSplitFusion",
    "Level1_RuleBasedTransformer",
    "Level2_RuleBasedTransformer",
    "MatMulAddFusion",
    "MatmulTransposeFusion",
    "ReshapeFusion",
    "TransposeOptimizer",
    "TransposeOptimizer_CPUExecutionProvider",
}


class NoFaceError(ValueError):
    """The photo shows no face."""


def cutout(photo: Source) -> Image.Image:
    """RGBA of the upright photo's size, with no EXIF and no colour under its transparent pixels."""
    try:
        found = decoded(photo)
    except PhotoError as error:
        raise ValueError(str(error)) from error
    rgb = np.asarray(found.colors)
    if found.opacity is not None:
        rgb = np.where(found.opacity[..., None] > 0, rgb, np.uint8(128))
    alpha, colors, score = _session().run(["alpha", "colors", "score"], {"image": rgb})
    if not score[0]:
        raise NoFaceError("no face found")
    opacity = np.rint(np.multiply(alpha, 255, out=alpha), out=alpha).astype(np.uint8)
    if found.opacity is not None:
        opacity = np.minimum(opacity, found.opacity)
    result = Image.new("RGB", opacity.shape[::-1])
    result.paste(Image.fromarray(colors), mask=Image.fromarray(opacity > 0))
    result.putalpha(Image.fromarray(opacity))
    return described(result, profile=found.profile, dpi=found.dpi)


@cache
def _session() -> Any:
    onnxruntime = quiet_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Its pool would keep the memory of the largest photo for ever.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(
        MODEL, options, providers=["CPUExecutionProvider"], disabled_optimizers=_IDLE_OPTIMIZERS
    )
