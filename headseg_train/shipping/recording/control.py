"""Branches and loops in ONNX."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from onnx import helper

from headseg_runtime.support import portable

from .graph import Dims, Value
from .tensor import GRAPH, Tensor, stands_in_for, tensor, whole


@stands_in_for(portable.either)
def _either(condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not isinstance(condition, Tensor):
        return then() if condition else otherwise()
    graph, branches, results = GRAPH.get(), {}, []
    for name, branch in (("then_branch", then), ("else_branch", otherwise)):
        with graph.inner_block() as block:
            form = branch()
            results.append(graph.outputs([leaf.value for leaf in _leaves(form)]))
        branches[name] = block.written([], [value.described() for value in results[-1]])
    outputs = [graph.new(one.dtype, _shared(one, other)) for one, other in zip(*results, strict=True)]
    graph.block.nodes.append(helper.make_node("If", [condition.value.name], _names(outputs), **branches))
    return _in_form_of(form, iter(outputs))


@stands_in_for(portable.fold)
def _fold(step: Callable[[Any, Any], tuple[Any, Any]], items: Any, state: Any = None) -> Any:
    graph, items = GRAPH.get(), tensor(items)
    rounds, first = whole(items.shape[0]).value, [leaf.value for leaf in _leaves(state)]
    number, went_on = graph.new(np.int64, ()), graph.new(bool, ())
    # An axis that starts out empty will grow.
    before = [graph.new(value.dtype, tuple(dim or None for dim in value.dims)) for value in first]
    with graph.inner_block() as block:
        form, is_done = step(_in_form_of(state, iter(before)), items[Tensor(number)])
        goes_on, *after = graph.outputs([leaf.value for leaf in _leaves((np.invert(is_done), form))])
    if state is None:
        first = [graph.constant(np.zeros((1,) * len(value.dims), value.dtype)) for value in after]
        before = [graph.new(value.dtype, value.dims) for value in after]
    inputs = [old.described(_shared(start, new)) for old, start, new in zip(before, first, after, strict=True)]
    body = block.written([number.described(), went_on.described(), *inputs], [v.described() for v in (goes_on, *after)])
    outputs = [
        graph.new(new.dtype, tuple(None if start == 0 else dim for start, dim in zip(old.dims, new.dims, strict=True)))
        for old, new in zip(first, after, strict=True)
    ]
    given = [rounds, graph.constant(np.array(True)), *first]
    graph.block.nodes.append(helper.make_node("Loop", _names(given), _names(outputs), body=body))
    graph.block.shapes += outputs
    return _in_form_of(form, iter(outputs))


def _leaves(form: Any) -> list[Tensor]:
    if isinstance(form, tuple):
        return [leaf for part in form for leaf in _leaves(part)]
    return [] if form is None else [tensor(form)]


def _in_form_of(form: Any, values: Iterator[Value]) -> Any:
    if isinstance(form, tuple):
        return getattr(form, "_make", tuple)(_in_form_of(part, values) for part in form)
    return None if form is None else Tensor(next(values))


def _shared(one: Value, other: Value) -> Dims:
    return tuple(dim if dim == theirs else None for dim, theirs in zip(one.dims, other.dims, strict=True))


def _names(values: list[Value]) -> list[str]:
    return [value.name for value in values]
