"""Branches and loops in ONNX."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from onnx import helper

from headseg_runtime.support import portable

from .graph import Dims, Value
from .tensor import GRAPH, NotRecordableError, Tensor, number, stands_in_for, tensor, truth, whole


class _Unknown:
    """The state of a loop that starts with None. Its step may replace it, and cannot compute with it."""

    def __bool__(self) -> bool:
        raise NotRecordableError("a loop that looks at its state must start with one")


@stands_in_for(portable.either)
def _either(condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not isinstance(condition, Tensor):
        return then() if condition else otherwise()
    graph, branches, forms, results = GRAPH.get(), {}, [], []
    for name, branch in (("then_branch", then), ("else_branch", otherwise)):
        with graph.inner_block() as block:
            forms.append(as_tensors(branch()))
            results.append(graph.outputs(_leaves(forms[-1])))
        branches[name] = block.written([], [value.described() for value in results[-1]])
    _require_alike(forms[0], forms[1], "both branches of `either`")
    outputs = [graph.new(one.dtype, _shared(one, other)) for one, other in zip(*results, strict=True)]
    graph.block.nodes.append(helper.make_node("If", [_single(condition).name], _names(outputs), **branches))
    return _in_form_of(forms[0], iter(outputs))


@stands_in_for(portable.fold)
def _fold(step: Callable[[Any, Any], tuple[Any, Any]], items: Any, state: Any = None) -> Any:
    graph, items, state = GRAPH.get(), tensor(items), as_tensors(state)
    rounds, first, surely_runs = whole(items.shape[0]).value, _leaves(state), bool(items.dims[0])
    if state is None and not surely_runs:
        raise NotRecordableError("a loop that may have no round must start with a state")
    count, went_on = graph.new(np.int64, ()), graph.new(bool, ())
    # An axis that starts out empty will grow.
    lengths = [tuple(dim or None for dim in value.dims) for value in first]
    while True:
        before = [graph.new(value.dtype, dims) for value, dims in zip(first, lengths, strict=True)]
        with graph.inner_block() as block:
            given = _Unknown() if state is None else _in_form_of(state, iter(before))
            form, is_done = step(given, items[Tensor(count)])
            form = as_tensors(form)
            goes_on, *after = graph.outputs([_single(~truth(is_done)), *_leaves(form)])
        if state is None:
            first = [graph.constant(np.zeros((1,) * len(value.dims), value.dtype)) for value in after]
            before = [graph.new(value.dtype, value.dims) for value in after]
            break
        _require_alike(state, form, "the state before and after a step of `fold`")
        # The step may have relied on a length that it changes. It is then recorded again without that knowledge.
        lengths = [_shared(old, new) for old, new in zip(before, after, strict=True)]
        if lengths == [old.dims for old in before]:
            break
    inputs = [old.described(_shared(start, old)) for old, start in zip(before, first, strict=True)]
    body = block.written([count.described(), went_on.described(), *inputs], [v.described() for v in (goes_on, *after)])
    outputs = [
        graph.new(new.dtype, new.dims if surely_runs else _shared(start, new))
        for start, new in zip(first, after, strict=True)
    ]
    starts = [rounds, graph.constant(np.array(True)), *first]
    graph.block.nodes.append(helper.make_node("Loop", _names(starts), _names(outputs), body=body))
    graph.block.shapes += outputs
    return _in_form_of(form, iter(outputs))


def each(function: Callable[[Any], Any], items: Any) -> Any:
    """What it gives for each item, stacked along a new first axis. The results must have one shape."""
    graph, items = GRAPH.get(), tensor(items)
    rounds, count, went_on = whole(items.shape[0]).value, graph.new(np.int64, ()), graph.new(bool, ())
    with graph.inner_block() as block:
        form = as_tensors(function(items[Tensor(count)]))
        goes_on, *results = graph.outputs([went_on, *_leaves(form)])
    body = block.written([count.described(), went_on.described()], [one.described() for one in (goes_on, *results)])
    outputs = [graph.new(one.dtype, (items.dims[0], *one.dims)) for one in results]
    starts = [rounds, graph.constant(np.array(True))]
    graph.block.nodes.append(helper.make_node("Loop", _names(starts), _names(outputs), body=body))
    graph.block.shapes += outputs
    return _in_form_of(form, iter(outputs))


def _single(condition: Tensor) -> Value:
    if any(dim != 1 for dim in condition.dims):
        raise NotRecordableError("a condition must be a single truth; use `any` or `all`")
    return (truth(condition).reshape(()) if condition.ndim else truth(condition)).value


def mapped(change: Callable[[Any], Any], form: Any) -> Any:
    """A form is None, an array, or a tuple or list of forms."""
    if isinstance(form, tuple | list):
        return getattr(form, "_make", type(form))(mapped(change, part) for part in form)
    return None if form is None else change(form)


def as_tensors(form: Any) -> Any:
    return mapped(lambda leaf: number(leaf) if tensor(leaf).dtype == np.int64 else tensor(leaf), form)


def _in_form_of(form: Any, values: Iterator[Value]) -> Any:
    return mapped(lambda _: Tensor(next(values)), form)


def _leaves(form: Any) -> list[Value]:
    leaves: list[Value] = []
    mapped(lambda leaf: leaves.append(leaf.value), form)
    return leaves


def _require_alike(form: Any, other: Any, what: str) -> None:
    one, two = (mapped(lambda leaf: f"{leaf.dtype} with {leaf.ndim} axes", each) for each in (form, other))
    if one != two:
        raise NotRecordableError(f"{what} must be alike, and not {one} and {two}")


@stands_in_for(portable.solved)
def _solved(matrix: Tensor, right: Tensor) -> Tensor:
    """By Gauss and Jordan. A positive definite matrix needs no choice of pivots."""

    def eliminate(rows: Any, is_pivot: Any) -> tuple[Any, bool]:
        column = rows[:, :-1] @ is_pivot
        return rows - (column - is_pivot)[:, None] * (is_pivot @ rows / (is_pivot @ column)), False

    return _fold(eliminate, np.eye(len(right)), np.concatenate([matrix, right[:, None]], axis=1))[:, -1]


def _shared(one: Value, other: Value) -> Dims:
    return tuple(dim if dim == theirs else None for dim, theirs in zip(one.dims, other.dims, strict=True))


def _names(values: list[Value]) -> list[str]:
    return [value.name for value in values]
