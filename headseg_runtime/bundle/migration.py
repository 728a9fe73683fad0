"""Brings the members of an older format up to the present one, in memory."""

import io

import numpy as np

from .arrays import parse_array


def migrated(members: dict[str, bytes], version: int) -> dict[str, bytes]:
    return _from_format_1(members) if version == 1 else members


def _from_format_1(members: dict[str, bytes]) -> dict[str, bytes]:
    """Its eye locator is a detector with fewer votes, and its last layer is the row for head alone."""
    members = {"detector.onnx" if name == "locator.onnx" else name: content for name, content in members.items()}
    for name in members.keys() & {"detector.onnx", "network.onnx"}:
        members[name] = _for_any_size(members[name], name)
    if "last_layer.npy" in members:
        stream = io.BytesIO()
        np.save(stream, parse_array(members["last_layer.npy"], "last_layer.npy", "<f4", (None,))[None])
        members["last_layer.npy"] = stream.getvalue()
    return members


def _for_any_size(content: bytes, name: str) -> bytes:
    """Format 1 declares a nominal input size, which onnxruntime would insist on."""
    from .graphs import parse_graph

    model = parse_graph(content, name)
    for side in model.graph.input[0].type.tensor_type.shape.dim[2:]:
        side.Clear()
    return model.SerializeToString()
