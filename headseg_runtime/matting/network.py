"""The matting network. It is part of the package and not of a bundle, so that every mask gets it."""

from functools import cache
from pathlib import Path

import numpy as np

from ..support.onnx_net import OnnxNet

_FILE = Path(__file__).with_name("matte.onnx")
# Both are at half the input's size. `line` is alpha's weights on the three colour planes, and its offset.
# `contrast` is the head's colour planes less the background's.
OUTPUTS = ("line", "contrast")
# The network sees a head at about this many pixels to the unit.
UNIT_PIXELS = 64
# The sides of its input are multiples of this.
BLOCK = 32


@cache
def matting_net(file: Path = _FILE) -> OnnxNet:
    return OnnxNet(file.read_bytes(), "matting network", OUTPUTS)


def input_planes(colors: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The colour planes, and the mask from -1 to 1."""
    return np.concatenate([colors, mask[None] * 2 - 1])
