"""A bundle as bytes: the same bundle always gives the same ones."""

import io
import json
import zipfile

import numpy as np

from headseg_runtime.bundle import manifest
from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.bundle.contents import Bundle

from .card import model_card


def pack(bundle: Bundle) -> bytes:
    members = {
        "card.md": model_card(bundle.manifest).encode(),
        "prior.npy": _npy(np.rint(bundle.prior * 255), "u1"),
        "trimap.npy": _npy(bundle.trimap, "u1"),
        "shape_mean.npy": _npy(bundle.shapes.mean),
        "shape_components.npy": _npy(bundle.shapes.components),
        "shape_deviations.npy": _npy(bundle.shapes.deviations),
    }
    if bundle.network:
        members["network.onnx"] = bundle.network.model
        members["last_layer.npy"] = _npy(bundle.network.last_layer)
        members["network_prior.npy"] = _npy(bundle.network.prior.image)
    if bundle.locator:
        members["locator.onnx"] = bundle.locator.model
    hashes = {name: digest_of(content) for name, content in members.items()}
    fields = bundle.manifest.model_copy(update={"members": hashes}).model_dump(mode="json")
    return zipped({manifest.NAME: json.dumps(fields, indent=1).encode(), **members})


def zipped(members: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            # A bare name would be stamped with the time, and by default with the operating system.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _npy(array: np.ndarray, dtype: str = "<f4") -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.ascontiguousarray(array, dtype), version=(1, 0), allow_pickle=False)
    return stream.getvalue()
