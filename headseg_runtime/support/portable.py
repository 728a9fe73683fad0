"""Lets one function both run on numpy arrays and be recorded as an ONNX graph.

To export a bundle, the trainer calls the pipeline's own functions with tensors that record what is done to them. Such
a portable function may use numpy's arithmetic, the primitives that are marked here and elsewhere, and other portable
functions. It must not change an array in place, and it branches and loops on its data only through `either` and `fold`.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

# While a graph is recorded, this is called with each primitive and its arguments.
RECORDER: ContextVar[Callable[..., Any] | None] = ContextVar("recorder", default=None)


def primitive[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a basic operation that ONNX spells in its own way. It decides nothing about heads."""

    @wraps(function)
    def run_or_record(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        record = RECORDER.get()
        return function(*arguments, **options) if record is None else record(run_or_record, *arguments, **options)

    return run_or_record


@primitive
def either[Result](condition: Any, then: Callable[[], Result], otherwise: Callable[[], Result]) -> Result:
    return then() if condition else otherwise()


@primitive
def fold[Result](step: Callable[[Any, Any], tuple[Result, Any]], items: Iterable[Any], state: Any = None) -> Result:
    """`step` takes the state and an item, and gives the new state and whether to stop."""
    for item in items:
        state, is_done = step(state, item)
        if is_done:
            break
    return state


@primitive
def array(numbers: Any) -> np.ndarray:
    return np.array(numbers, np.float64)


@primitive
def count_to(end: Any) -> np.ndarray:
    return np.arange(int(end))


@primitive
def solved(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """What a positive definite matrix takes to the vector `right`."""
    return np.linalg.solve(matrix, right)
