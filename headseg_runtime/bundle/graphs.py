"""Checks a bundle's ONNX members before onnxruntime sees them: a bundle runs no code and reads no file."""

import importlib.util
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from google.protobuf.message import DecodeError, Message

from ..errors import DamagedBundleError


def parse_graph(content: bytes, name: str) -> Any:
    """An `onnx.ModelProto`."""
    schema = _schema()
    try:
        model = schema.ModelProto.FromString(content)
    except DecodeError as error:
        raise DamagedBundleError(f"{name} is not an ONNX network") from error
    if not (model.graph.node and model.graph.input):
        raise DamagedBundleError(f"{name} is not an ONNX network")
    for part in _parts_of(model):
        if isinstance(part, schema.TensorProto) and (part.external_data or part.data_location):
            raise DamagedBundleError(f"{name} would read its weights from another file")
        if isinstance(part, schema.NodeProto) and part.domain not in ("", "ai.onnx"):
            raise DamagedBundleError(f"{name} has the custom operator {part.op_type!r}")
        if isinstance(part, schema.GraphProto | schema.FunctionProto) and part is not model.graph:
            raise DamagedBundleError(f"{name} has loops, branches or functions of its own")
    return model


@cache
def _schema() -> ModuleType:
    """onnx's message classes alone. Importing the whole package takes longer than starting up and cutting out."""
    package = importlib.util.find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _parts_of(message: Any) -> Iterator[Any]:
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield part
                yield from _parts_of(part)
