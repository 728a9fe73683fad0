"""Reads a bundle's .npy members. np.load would allocate whatever a header claims."""

import io
import math

import numpy as np

from ..errors import DamagedBundleError


def parse_array(content: bytes, name: str, dtype: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """None in `shape` is any length."""
    stream = io.BytesIO(content)
    try:
        np.lib.format.read_magic(stream)
        found, fortran_order, found_dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # NumPy's parser of the header raises several types
        raise DamagedBundleError(f"{name} is not an .npy array") from error
    fits = len(found) == len(shape) and all(
        n > 0 and wanted in (n, None) for n, wanted in zip(found, shape, strict=True)
    )
    end = stream.tell() + math.prod(found) * found_dtype.itemsize
    if not fits or (fortran_order, found_dtype, len(content)) != (False, np.dtype(dtype), end):
        raise DamagedBundleError(f"{name} is not an array of {np.dtype(dtype)} {shape}".replace("None", "n"))
    values = np.frombuffer(content, dtype, offset=stream.tell()).reshape(found)
    if not (np.abs(values.astype(np.float32)) < 1e6).all():
        raise DamagedBundleError(f"{name} holds numbers that are out of range")
    return values
