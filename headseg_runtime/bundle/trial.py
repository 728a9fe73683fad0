"""Runs each of a bundle's networks once, since a matching hash does not make a file a working network."""

import numpy as np

from ..detect import votes
from ..errors import BundleError, DamagedBundleError
from ..network import crop
from ..support.onnx_net import OnnxNet
from .contents import Bundle

# Not square, since the detector must take any shape.
_HEIGHT, _WIDTH = 64, 96


def try_networks(bundle: Bundle) -> None:
    if bundle.detector:
        cells = (_HEIGHT // votes.CELL, _WIDTH // votes.CELL)
        shapes = _output_shapes(bundle.detector.net, (3, _HEIGHT, _WIDTH))
        if shapes[0] not in ((votes.PLANES, *cells), (votes.FORMAT_1_PLANES, *cells)) or shapes[1] != (2, *cells):
            raise DamagedBundleError(f"the detector gives outputs of the shapes {shapes}, which are not votes")
    if bundle.network:
        pixels = bundle.network.settings.pixels
        shapes = _output_shapes(bundle.network.net, (crop.PLANES, pixels, pixels))
        if [shape[1:] for shape in shapes] != [(pixels // stride,) * 2 for stride in (2, 8, 16)]:
            raise DamagedBundleError(f"the network gives outputs of the shapes {shapes}, not at strides 2, 8 and 16")
        if sum(shape[0] for shape in shapes) + 2 != bundle.network.last_layer.shape[1]:
            raise DamagedBundleError("the last layer does not fit the network")


def _output_shapes(net: OnnxNet, shape: tuple[int, int, int]) -> list[tuple[int, ...]]:
    try:
        outputs = net(np.random.default_rng(0).standard_normal(shape, np.float32))
    except BundleError as error:
        raise DamagedBundleError(str(error)) from error
    if not all(output.dtype == np.float32 and np.isfinite(output).all() for output in outputs):
        raise DamagedBundleError(f"the {net.name} gives values that are not finite 32-bit numbers")
    return [output.shape for output in outputs]
