"""Finds the eyes of the largest face.

One network runs on the whole photo to propose faces, and again on each proposal, upright and enlarged, to
confirm it and place its eyes. For every cell of 8 x 8 pixels it gives the logit that a face's eyes are
centred there, the offset to that centre, the log of the eye distance, the tilt, and the offset to the
nearest eye. Lengths are in cells.
"""

import cv2
import numpy as np

from ..image import geometry
from ..image.pyramid import Pyramid
from ..support.onnx_net import MID_GREY, OnnxNet, color_planes

CELL = 8
CLOSE_UP_PIXELS = 96
CLOSE_UP_TO_FACE = geometry.scaling(1 / 28, (-48 / 28, -40 / 28))
OUTPUTS = ("votes", "eye_offsets")

# A finer search runs only if the one before it finds nothing: what it could add is a smaller face.
_SEARCH_PIXELS = (64, 128, 256)
_MOST_PROPOSALS = 4
_PROPOSAL_LOGIT = -1.0
_FACE_LOGIT = 4.0
# In eye distances. A close-up that moves the eyes further was badly centred, and is taken again.
_SETTLED = 0.15


class EyeLocator:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._net = OnnxNet(model, OUTPUTS)

    def locate(self, photo: Pyramid) -> np.ndarray | None:
        """The eyes (2, 2), the one on the photo's left first, or None where there is no face."""
        for pixels in _SEARCH_PIXELS:
            confirmed = (self._confirm(photo, eyes) for eyes in self._propose(photo, pixels))
            faces = [eyes for eyes in confirmed if eyes is not None]
            if faces:
                return max(faces, key=geometry.eye_distance)
        return None

    def likeliest(self, photo: Pyramid, pixels: int) -> tuple[float, np.ndarray]:
        """The logit and the eyes of the place most like a face, however unlike one it is."""
        votes, to_photo = self._search(photo, pixels)
        row, column = divmod(int(votes[0].argmax()), votes.shape[2])
        return float(votes[0].max()), geometry.transform(to_photo, _eyes_at(votes, row, column))

    def _search(self, photo: Pyramid, pixels: int) -> tuple[np.ndarray, np.ndarray]:
        side = max(photo.size)
        to_photo = geometry.scaling(side / pixels, (np.array(photo.size) - side) / 2)
        return self._votes(photo, to_photo, pixels), to_photo

    def _votes(self, photo: Pyramid, to_photo: np.ndarray, pixels: int) -> np.ndarray:
        return np.vstack(self._net(color_planes(photo.warp(to_photo, (pixels, pixels), outside=MID_GREY))))

    def _propose(self, photo: Pyramid, pixels: int) -> list[np.ndarray]:
        votes, to_photo = self._search(photo, pixels)
        logits = votes[0]
        is_peak = (logits > _PROPOSAL_LOGIT) & (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8)))
        proposals: list[np.ndarray] = []
        for row, column in np.argwhere(is_peak)[np.argsort(-logits[is_peak], kind="stable")]:
            eyes = geometry.transform(to_photo, _eyes_at(votes, row, column))
            if all(geometry.eye_error(eyes, other) > 0.7 for other in proposals):
                proposals.append(eyes)
        return sorted(proposals, key=geometry.eye_distance, reverse=True)[:_MOST_PROPOSALS]

    def _confirm(self, photo: Pyramid, eyes: np.ndarray) -> np.ndarray | None:
        for _ in range(3):
            to_photo = geometry.face_to_photo(eyes) @ CLOSE_UP_TO_FACE
            votes = self._votes(photo, to_photo, CLOSE_UP_PIXELS)
            # Among the cells around the close-up's centre, since a neighbour's face may be in view.
            row, column = np.add(np.unravel_index(votes[0, 3:7, 4:8].argmax(), (4, 4)), (3, 4))
            proposed, eyes = eyes, geometry.transform(to_photo, _sharpened(votes, _eyes_at(votes, row, column)))
            logit = votes[0, row, column]
            if logit < _PROPOSAL_LOGIT or geometry.eye_error(proposed, eyes) < _SETTLED:
                break
        in_view = eyes[0, 0] < eyes[1, 0] and geometry.is_inside(eyes, photo.size).all()
        return eyes if logit > _FACE_LOGIT and in_view else None


def _eyes_at(votes: np.ndarray, row: int, column: int) -> np.ndarray:
    """The mean vote of a cell and its neighbours, in the network's input pixels."""
    top, left = max(row - 1, 0), max(column - 1, 0)
    near = votes[:5, top : row + 2, left : column + 2].astype(np.float64)
    near[1] += np.arange(near.shape[2]) + left + 0.5
    near[2] += np.arange(near.shape[1])[:, None] + top + 0.5
    weights = np.exp(near[0] - near[0].max())
    x, y, log_distance, tilt = (near[1:] * weights).sum(axis=(1, 2)) / weights.sum()
    half = np.exp(log_distance) / 2 * np.array([np.cos(tilt), np.sin(tilt)])
    return (np.array([x, y]) + np.array([-half, half])) * CELL


def _sharpened(votes: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """The cells on an eye place it better than those between the eyes."""
    offsets = geometry.sample(np.dstack([votes[5], votes[6]]), eyes[None] / CELL)[0]
    return eyes + offsets * CELL
