"""Turns a bundle's bytes into its models."""

import io
import math

import numpy as np

from ..detect.detector import EyeLocator
from ..errors import BundleError, DamagedBundleError, ForeignBundleError, NewerBundleError
from ..network.head_network import HeadNetwork
from ..polar import prior_image
from ..polar.shape_model import ShapeModel
from .archive import digest_of, unpack
from .contents import Bundle

_VERDICTS = {
    DamagedBundleError: "is a damaged bundle",
    ForeignBundleError: "is not a headseg bundle",
    NewerBundleError: "is a newer bundle",
}


def read_bundle(data: bytes, name: str) -> Bundle:
    try:
        return _read(data)
    except BundleError as error:
        raise type(error)(f"{name} {_VERDICTS[type(error)]}: {error}") from error


def _read(data: bytes) -> Bundle:
    manifest, members = unpack(data)
    settings = manifest.settings
    angles, radii, components = settings.polar.angles, settings.polar.radii, len(manifest.variance_explained)

    def member(name: str) -> bytes:
        if name not in members:
            raise DamagedBundleError(f"{name} is missing")
        return members[name]

    def array(name: str, dtype: str, shape: tuple[int, ...] | None) -> np.ndarray:
        return _parse_array(member(name), name, np.dtype(dtype), shape)

    network = None
    if manifest.network:
        network = HeadNetwork(
            model=member("network.onnx"),
            last_layer=array("last_layer.npy", "<f4", None),
            prior=prior_image.PriorImage(array("network_prior.npy", "<f4", (prior_image.PIXELS,) * 2)),
            settings=settings.network,
        )
    return Bundle(
        manifest=manifest,
        prior=array("prior.npy", "u1", (angles, radii)) / np.float32(255),
        trimap=array("trimap.npy", "u1", (angles, radii)),
        shapes=ShapeModel(
            mean=array("shape_mean.npy", "<f4", (angles,)),
            components=array("shape_components.npy", "<f4", (components, angles)),
            deviations=array("shape_deviations.npy", "<f4", (components,)),
        ),
        network=network,
        locator=EyeLocator(members["locator.onnx"]) if "locator.onnx" in members else None,
        card=member("card.md").decode(errors="replace"),
        digest=digest_of(data),
    )


def _parse_array(content: bytes, name: str, dtype: np.dtype, shape: tuple[int, ...] | None) -> np.ndarray:
    """A `shape` of None is any one-dimensional array. np.load would allocate whatever the header claims."""
    stream = io.BytesIO(content)
    try:
        np.lib.format.read_magic(stream)
        found_shape, fortran_order, found_dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # NumPy's parser of the header raises several types
        raise DamagedBundleError(f"{name} is not an .npy array") from error
    shape = shape or ((len(content) - stream.tell()) // dtype.itemsize,)
    end = stream.tell() + math.prod(shape) * dtype.itemsize
    if (found_shape, fortran_order, found_dtype, len(content)) != (shape, False, dtype, end):
        raise DamagedBundleError(f"{name} is not an array of {dtype} {shape}")
    values = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
    if not (np.abs(values.astype(np.float32)) < 1e6).all():
        raise DamagedBundleError(f"{name} holds numbers that are out of range")
    return values
