"""Numpy's functions in ONNX, as far as the runtime's portable functions use them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from headseg_runtime.support import portable

from .tensor import STAND_INS, Tensor, joined, number, op, stands_in_for, tensor, whole

_ON_NUMBERS = {
    np.absolute: "Abs",
    np.add: "Add",
    np.ceil: "Ceil",
    np.clip: "Clip",
    np.cos: "Cos",
    np.divide: "Div",
    np.equal: "Equal",
    np.exp: "Exp",
    np.floor: "Floor",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.multiply: "Mul",
    np.negative: "Neg",
    np.rint: "Round",
    np.sin: "Sin",
    np.subtract: "Sub",
    np.tanh: "Tanh",
}
_ON_TRUTHS = {np.bitwise_and: "And", np.bitwise_or: "Or", np.bitwise_xor: "Xor", np.invert: "Not"}


def _recording(kind: str, convert: Callable[[Any], Tensor]) -> Callable[..., Tensor]:
    return lambda *inputs: op(kind, *map(convert, inputs))


STAND_INS.update({function: _recording(kind, number) for function, kind in _ON_NUMBERS.items()})
STAND_INS.update({function: _recording(kind, tensor) for function, kind in _ON_TRUTHS.items()})
STAND_INS[portable.array] = number


@stands_in_for(np.floor_divide)
def _floor_divide(dividend: Any, divisor: Any) -> Any:
    return np.floor(dividend / divisor)


@stands_in_for(np.remainder)
def _remainder(dividend: Any, divisor: Any) -> Any:
    return dividend - dividend // divisor * divisor


@stands_in_for(np.where)
def _where(condition: Any, then: Any, otherwise: Any) -> Tensor:
    return op("Where", condition, number(then), number(otherwise))


@stands_in_for(np.stack)
def _stack(parts: Sequence[Any]) -> Tensor:
    return joined([part[None] for part in parts])


@stands_in_for(np.argwhere)
def _argwhere(mask: Tensor) -> Tensor:
    return number(op("NonZero", mask, dims=(mask.ndim, None))).T


@stands_in_for(np.argsort)
def _argsort(values: Tensor) -> Tensor:
    return op("TopK", values, op("Shape", values), largest=0, dims=values.dims)


@stands_in_for(np.pad)
def _pad(array: Tensor, widths: Sequence[tuple[int, int]], mode: str) -> Tensor:
    """`widths` has a pair for every axis."""
    before, after = zip(*widths, strict=True)
    return op("Pad", array, whole([*before, *after]), mode=mode)


@stands_in_for(portable.count_to)
def _count_to(end: Tensor) -> Tensor:
    return op("Range", 0, end, 1, dims=(None,))
