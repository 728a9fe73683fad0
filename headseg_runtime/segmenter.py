"""The runtime's pipeline: photo, eyes, evidence, Head."""

import os

import numpy as np
from numpy.typing import ArrayLike

from .bundle.contents import Bundle
from .bundle.refs import DEFAULT, load_bundle
from .color.evidence import ColorEvidence
from .errors import ArgumentError, NoFaceError
from .head import Head
from .image.photo import Photo, PhotoSource, read_photo
from .image.points import checked_eyes
from .network.evidence import NetworkEvidence
from .outline.evidence import Evidence


class Segmenter:
    """Cuts heads out with one bundle. Many threads may share it."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @classmethod
    def load(cls, ref: str | os.PathLike[str] = DEFAULT) -> "Segmenter":
        """`ref` is `default`, a bundle file, `STORE@NAME`, or the name of a packaged bundle."""
        return cls(load_bundle(ref))

    def segment(self, photo: PhotoSource, *, eyes: ArrayLike | None = None, method: str | None = None) -> Head:
        """The head at `eyes`, or else that of the largest face. `photo` is a path, a PIL image or an RGB array."""
        method = self.choose_method(method)
        photo = read_photo(photo)
        eyes = self.find_eyes(photo) if eyes is None else checked_eyes(eyes, photo.size)
        settings = self.bundle.manifest.settings
        evidence: Evidence
        if method == "network" and self.bundle.network:
            evidence, cutting = NetworkEvidence(photo, eyes, self.bundle.network), settings.network_cutting
        else:
            evidence, cutting = ColorEvidence(photo, eyes, self.bundle), settings.color_cutting  # type: ignore[assignment]
        return Head(eyes, method, np.empty((0, 2)), photo, evidence, cutting, self.bundle.shapes)

    def find_eyes(self, photo: Photo) -> np.ndarray:
        if self.bundle.locator is None:
            raise ArgumentError("this bundle has no eye locator, so the eyes must be given")
        eyes = self.bundle.locator.locate(photo)
        if eyes is None:
            raise NoFaceError("no face found; if there is one, give its eyes")
        return eyes

    def choose_method(self, method: str | None) -> str:
        """`method` if this bundle has it; by default, the best that it has."""
        if method not in (None, "network", "color"):
            raise ArgumentError(f"the method must be network or color, not {method!r}")
        if method == "network" and self.bundle.network is None:
            raise ArgumentError("this bundle has no network; use the color method")
        return str(method or ("network" if self.bundle.network else "color"))
