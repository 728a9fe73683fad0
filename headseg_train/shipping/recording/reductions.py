"""Numpy's functions that run along axes, in ONNX."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .dtypes import type_given_by
from .tensor import NotRecordableError, Tensor, number, op, stands_in_for, truth, whole

type Axes = int | tuple[int, ...] | None


def _axes(values: Tensor, axis: Axes) -> list[int]:
    """Counted from the front, since onnxruntime ignores a negative axis of an empty array."""
    return list(range(values.ndim) if axis is None else normalize_axis_tuple(axis, values.ndim))


@stands_in_for(np.sum)
def _sum(values: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    kind, axes = type_given_by(np.sum, values), _axes(values, axis)
    return op("ReduceSum", number(values), whole(axes), keepdims=int(keepdims)) if axes else values.astype(kind)


def _extreme(kind: str, values: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    axes = _axes(values, axis)
    if any(values.dims[axis] == 0 for axis in axes):
        raise NotRecordableError("an empty array has no extreme")
    return op(kind, number(values), axes=axes, keepdims=int(keepdims)).astype(values.dtype) if axes else values


@stands_in_for(np.max)
def _max(values: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return _extreme("ReduceMax", values, axis, keepdims)


@stands_in_for(np.min)
def _min(values: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return _extreme("ReduceMin", values, axis, keepdims)


@stands_in_for(np.any)
def _any(values: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return truth(values).sum(axis, keepdims=keepdims) > 0


@stands_in_for(np.all)
def _all(values: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return (~truth(values)).sum(axis, keepdims=keepdims) < 1


@stands_in_for(np.argmax)
def _argmax(values: Tensor, axis: int | None = None) -> Tensor:
    if axis is None:
        values, axis = values if values.ndim == 1 else values.reshape(-1), 0
    return op("ArgMax", number(values), axis=normalize_axis_index(axis, values.ndim), keepdims=0)


@stands_in_for(np.cumsum)
def _cumsum(values: Tensor, axis: int) -> Tensor:
    return op("CumSum", number(values), whole(normalize_axis_index(axis, values.ndim)))


@stands_in_for(np.argsort)
def _argsort(values: Tensor, axis: int = -1, kind: str | None = None) -> Tensor:
    """Equal values keep their order, which is right for every `kind`."""
    if values.ndim != 1:
        raise NotRecordableError("only one row can be sorted, since onnxruntime 1.28 crashes on a table without rows")
    return op(
        "TopK", number(values), op("Shape", values), axis=normalize_axis_index(axis, 1), largest=0, dims=values.dims
    )
