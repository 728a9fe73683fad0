"""Cuts heads out of portraits: `Segmenter.load().segment("photo.jpg").cutout().save("head.png")`."""

import importlib
from typing import TYPE_CHECKING

from .errors import (
    ArgumentError,
    BundleError,
    DamagedBundleError,
    ForeignBundleError,
    HeadsegError,
    NewerBundleError,
    NoFaceError,
    PhotoError,
    StoreError,
)
from .version import __version__

if TYPE_CHECKING:
    from .head import Head
    from .segmenter import Segmenter
    from .studio.extract import extract_face

__all__ = [
    "ArgumentError",
    "BundleError",
    "DamagedBundleError",
    "ForeignBundleError",
    "Head",
    "HeadsegError",
    "NewerBundleError",
    "NoFaceError",
    "PhotoError",
    "Segmenter",
    "StoreError",
    "__version__",
    "extract_face",
]

# Imported on first use, so that `--help` loads no numerical library.
_MODULES = {"Head": ".head", "Segmenter": ".segmenter", "extract_face": ".studio.extract"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)
