"""The graph that does all in one run: from a photo to the alpha of its largest head, or of every head."""

from typing import Any

import numpy as np

from headseg_runtime.detect import faces
from headseg_runtime.detect.detector import Detector
from headseg_runtime.image.patch import tight_corners
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.support.odds import sigmoid
from headseg_runtime.support.onnx_net import OnnxNet
from headseg_runtime.support.portable import either

from .heads import found_heads
from .pasting import Tiles, enlarged
from .recording.control import each
from .recording.photo import RecordedPhoto
from .recording.pixels import to_bytes
from .recording.tensor import Tensor, number, op
from .subject import Subject

OUTPUTS = {
    "alpha": ("height", "width"),
    "parts": ("height", "width"),
    "box": (4,),
    "score": (1,),
    "colors": ("height", "width", 3),
    "alphas": ("heads", "height", "width"),
    "boxes": ("heads", 4),
    "scores": ("heads",),
    "eyes": ("heads", 2, 2),
}


def heads_in(
    image: Tensor, every: Tensor, detector: Detector, network: HeadNetwork, matting: OnnxNet, *, with_colors: bool
) -> dict[str, Tensor]:
    """The `OUTPUTS`, of which the colours are optional."""
    photo: Any = RecordedPhoto(image)
    heads = found_heads(photo, detector, network, every[0])
    numbers = heads.numbers[(heads.numbers < 1) | every]

    def cut(number: Any) -> tuple[Any, ...]:
        subject = Subject(photo, heads, number, network)
        tiles = Tiles(subject.matte(matting), photo)
        alpha = tiles.alpha()
        is_head = alpha > 127
        box, eyes = tight_corners(is_head).reshape(4), eyes_of(heads.faces[number], photo.size)
        return alpha, parts_of(subject, is_head), box, tiles.colors() if with_colors else None, eyes

    def of_some() -> tuple[Any, ...]:
        alphas, parts, boxes, colors, eyes = each(cut, numbers)
        scores = score_of(heads.faces[numbers])
        largest = number(alphas[0]) / 255, parts[0], boxes[0], scores[:1], colors[0] if with_colors else None
        return *largest, alphas, boxes, scores, eyes

    def of_none() -> tuple[Any, ...]:
        blank = op("ConstantOfShape", op("Shape", image)[:2], dims=(None, None))
        black = blank.astype(np.uint8)
        tables = black[None][:0], np.zeros((0, 4)), np.zeros(0), np.zeros((0, 2, 2))
        return blank, black, np.zeros(4), np.zeros(1), image if with_colors else None, *tables

    results = zip(OUTPUTS, either(numbers.shape[0] > 0, of_some, of_none), strict=True)
    return {name: result for name, result in results if result is not None}


def parts_of(subject: Subject, is_head: Any) -> Tensor:
    parts = enlarged(subject.parts_in_view().astype(np.uint8), subject.view, subject.photo)
    return op("Min", parts, to_bytes(is_head * 255))


def score_of(table: Any) -> Any:
    return sigmoid(table[..., faces.LOGIT])


def eyes_of(face: Any, photo_size: Any) -> Any:
    """In the photo, the one on its left first."""
    eyes = np.clip(faces.eyes_of(face), 0, photo_size)
    return eyes[np.argsort(eyes[:, 0])]
