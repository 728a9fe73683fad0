"""The runtime's pipeline: from a photo to frames, from each frame to evidence, and from that to a Head."""

import contextlib
import os
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from .bundle.contents import Bundle
from .bundle.refs import DEFAULT, load_bundle
from .choosing import head_in, head_near
from .detect.detector import Box, Detector, frames_of
from .detect.faces import WEAK_LOGIT
from .errors import ArgumentError, NoFaceError
from .evidence import Evidence
from .head import Head
from .image.frame import Frame
from .image.photo import Photo, PhotoSource, read_photo
from .image.points import checked_box, checked_eyes, checked_point
from .neighbourhood import Neighbourhood
from .network.evidence import NetworkEvidence
from .video.follower import Follower

_NO_FACE = "no face found; if there is one, give its eyes"


class Segmenter:
    """Cuts heads out with one bundle. Many threads may share it."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @classmethod
    def load(cls, ref: str | os.PathLike[str] = DEFAULT) -> Segmenter:
        """`ref` is `default`, a bundle file, `STORE@NAME`, or the name of a packaged bundle."""
        return cls(load_bundle(ref))

    def segment(
        self,
        photo: PhotoSource,
        *,
        eyes: ArrayLike | None = None,
        near: ArrayLike | None = None,
        box: ArrayLike | None = None,
        method: str | None = None,
    ) -> Head:
        """The head with these `eyes`, the one `near` a point or in a `box`, or else that of the largest face."""
        if sum(choice is not None for choice in (eyes, near, box)) > 1:
            raise ArgumentError("choose the head by one of eyes, near and box")
        method, photo = self.choose_method(method), read_photo(photo)
        if near is not None:
            point = checked_point(near, photo.size, "near")
            return head_near(self._heads(photo, self._faces(photo, (*point, *point)), method), point)
        if box is not None:
            corners = checked_box(box, photo.size)
            return head_in(self._heads(photo, self._faces(photo, tuple(corners.flat)), method), corners)
        if eyes is not None:
            eyes, detector = checked_eyes(eyes, photo.size), self.bundle.detector
            faces = [detector.at_eyes(photo, eyes) if detector else Frame.of(eyes)]
        else:
            faces = self._largest_faces(photo)
        heads = self._heads(photo, faces, method)
        if not heads:
            raise NoFaceError(_NO_FACE if eyes is None else "there is no head at the eyes")
        return heads[0]

    def segment_all(self, photo: PhotoSource, *, method: str | None = None) -> list[Head]:
        """Every head, the largest face first. No two share a pixel."""
        method, photo = self.choose_method(method), read_photo(photo)
        return self._heads(photo, self._faces(photo), method)

    def follow(self, frames: Iterable[PhotoSource], *, method: str | None = None) -> Iterator[list[Head]]:
        """The heads of each frame of a clip, as `segment_all` gives them, but steady and each with its `track`.

        A frame's heads are yielded before the next frame is asked for, so the frames may come from a camera.
        """
        is_photo = isinstance(frames, np.ndarray) and frames.shape[2:] in ((), (3,), (4,))
        if is_photo or isinstance(frames, str | bytes) or not isinstance(frames, Iterable):
            raise ArgumentError(f"the frames must be an iterable of photos, not one {type(frames).__name__}")
        follower = Follower(self.bundle, self._detector, self.choose_method(method))
        return (follower.heads_in(read_photo(frame)) for frame in frames)

    def find_eyes(self, photo: PhotoSource) -> np.ndarray:
        """Those of the largest face, (2, 2), the one on the photo's left first."""
        return self._largest_faces(read_photo(photo))[0].eyes

    def choose_method(self, method: str | None) -> str:
        """`method` if this bundle has it; by default, the best that it has."""
        if method not in (None, "network", "color"):
            raise ArgumentError(f"the method must be network or color, not {method!r}")
        if method == "network" and self.bundle.network is None:
            raise ArgumentError("this bundle has no network; use the color method")
        return str(method or ("network" if self.bundle.network else "color"))

    @property
    def _detector(self) -> Detector:
        if self.bundle.detector is None:
            raise ArgumentError("this bundle has no detector, so the eyes must be given")
        return self.bundle.detector

    def _faces(self, photo: Photo, around: Box | None = None) -> list[Frame]:
        return frames_of(self._detector.search(photo, around), photo.size)

    def _largest_faces(self, photo: Photo) -> list[Frame]:
        if faces := frames_of(self._detector.largest_with_neighbours(photo), photo.size):
            return faces
        raise NoFaceError(_NO_FACE)

    def _heads(self, photo: Photo, faces: list[Frame], method: str) -> list[Head]:
        found: dict[Frame, Evidence] = {}
        for face in faces:
            with contextlib.suppress(NoFaceError):
                found[face] = self._evidence(photo, face, method)
        neighbourhood = Neighbourhood(found)
        heads = [Head(face, method, photo, self.bundle, neighbourhood) for face in found]
        # A phantom that lies wholly on its neighbour is left with nothing.
        return [head for head in heads if (head.frame.logit or np.inf) >= WEAK_LOGIT or head.region.values.any()]

    def _evidence(self, photo: Photo, face: Frame, method: str) -> Evidence:
        bundle = self.bundle
        if method == "network" and bundle.network:
            return NetworkEvidence(photo, face, bundle.network)
        from .color.evidence import ColorEvidence

        return ColorEvidence(photo, face, bundle.polar, bundle.settings)
