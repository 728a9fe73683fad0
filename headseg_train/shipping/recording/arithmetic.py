"""Numpy's functions that go element by element, and its matrix product, in ONNX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .dtypes import type_given_by
from .tensor import STAND_INS, NotRecordableError, Tensor, number, op, stands_in_for, tensor, truth

_ON_NUMBERS = {
    np.absolute: "Abs",
    np.add: "Add",
    np.ceil: "Ceil",
    np.cos: "Cos",
    np.divide: "Div",
    np.equal: "Equal",
    np.exp: "Exp",
    np.floor: "Floor",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.log: "Log",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.multiply: "Mul",
    np.negative: "Neg",
    np.rint: "Round",
    np.sin: "Sin",
    np.sqrt: "Sqrt",
    np.subtract: "Sub",
    np.tanh: "Tanh",
}
_ON_TRUTHS = {np.bitwise_and: "And", np.bitwise_or: "Or", np.bitwise_xor: "Xor", np.invert: "Not"}
_WRAPPING = {np.add, np.matmul, np.multiply, np.negative, np.subtract}


def _on_numbers(function: np.ufunc, compute: Callable[..., Tensor], *inputs: Any) -> Tensor:
    kind = type_given_by(function, *inputs)
    if kind is np.uint8 and function in _WRAPPING:
        raise NotRecordableError(f"in {function.__name__}, bytes would wrap around; convert with `astype` first")
    if kind is np.bool_ and function is np.add:
        raise NotRecordableError("True + True is True in numpy and 2 in Python; use `|`, or convert with `astype`")
    return compute(*map(number, inputs)).astype(kind)


def _on_truths(function: np.ufunc, *inputs: Any) -> Tensor | bool:
    if any(tensor(given).dtype != bool for given in inputs):
        raise NotRecordableError(f"{function.__name__} is recorded for truths, and not for the bits of numbers")
    if (
        function is np.bitwise_and
        and any(given is False for given in inputs)
        and not any(tensor(given).ndim for given in inputs)
    ):
        # So that a branch on it is not recorded at all.
        return False
    return op(_ON_TRUTHS[function], *inputs)


def _remainder(dividend: Tensor, divisor: Tensor) -> Tensor:
    """Mod's has the sign of the dividend, and numpy's that of the divisor."""
    rest = op("Mod", dividend, divisor, fmod=1)
    return rest + divisor * (rest / divisor < 0)


def _floor_divide(dividend: Tensor, divisor: Tensor) -> Any:
    """Not the floor of the quotient, which may have been rounded up to a whole number."""
    return np.rint((dividend - _remainder(dividend, divisor)) / divisor)


STAND_INS.update({function: partial(_on_truths, function) for function in _ON_TRUTHS})
STAND_INS.update(
    {function: partial(_on_numbers, function, partial(op, kind)) for function, kind in _ON_NUMBERS.items()}
)
STAND_INS[np.remainder] = partial(_on_numbers, np.remainder, _remainder)
STAND_INS[np.floor_divide] = partial(_on_numbers, np.floor_divide, _floor_divide)
STAND_INS[np.hypot] = partial(_on_numbers, np.hypot, lambda one, other: np.sqrt(one * one + other * other))
STAND_INS[np.not_equal] = lambda one, other: ~(tensor(one) == other)


@stands_in_for(np.clip)
def _clip(values: Any, low: Any, high: Any) -> Any:
    if all(np.isscalar(bound) for bound in (low, high)):
        return op("Clip", *map(number, (values, low, high))).astype(type_given_by(np.clip, values, low, high))
    values = values if low is None else np.maximum(values, low)
    return values if high is None else np.minimum(values, high)


@stands_in_for(np.where)
def _where(condition: Any, then: Any, otherwise: Any) -> Tensor:
    chosen = op("Where", truth(condition), number(then), number(otherwise))
    return chosen.astype(type_given_by(partial(np.where, True), then, otherwise))
