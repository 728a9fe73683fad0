"""One real head, and what the tests need to export it as other tools do."""

import io
import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from headseg_runtime.labelme.document import read_document
from headseg_runtime.labelme.heads import heads_of
from headseg_runtime.labelme.labels import LabelSettings
from headseg_train.annotation.reader import Annotation
from tests.commands import train
from tests.london import FRONT, labelled

RGB, [_HEAD] = labelled(FRONT)
MASK, EYES = _HEAD.mask, _HEAD.frame.eyes
GREY = MASK * np.uint8(255)
_X, _Y = EYES.mean(axis=0).astype(int)


def patch(x, y, radius):
    pixels = np.zeros_like(MASK)
    pixels[int(y) - radius : int(y) + radius, int(x) - radius : int(x) + radius] = True
    return pixels


# Plain stand-ins for the parts, which together are the head.
HAIR = MASK & (np.arange(len(MASK)) < _Y - 20)[:, None]
NOSE = patch(_X, _Y + 20, 8)
SKIN = MASK & ~HAIR & ~NOSE
IDS = (SKIN + 2 * HAIR + 3 * NOSE).astype(np.uint8)


def write(path, content, **options):
    """Pixels, a picture, text, bytes or JSON's values."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray | Image.Image):
        (Image.fromarray(content) if isinstance(content, np.ndarray) else content).save(path, **options)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def as_bytes(pixels, kind, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def indexed(ids, colors=(0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0)):
    image = Image.fromarray(ids)
    image.putpalette([*colors, *[0] * (765 - len(colors)), 224, 224, 192])
    return image


def outline(mask=MASK):
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(contours, key=cv2.contourArea)[:, 0].astype(float)


def ring(mask=MASK):
    return [outline(mask).ravel().tolist()]


def runs(mask):
    counts = np.diff(np.flatnonzero(np.diff(np.r_[False, mask.T.ravel()])), prepend=0, append=mask.size)
    return {"size": mask.shape, "counts": counts.tolist()}


def coco(*labelled_segmentations, name="a.jpg", size=MASK.shape[::-1]):
    return {
        "images": [{"id": 1, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": label, "name": label} for label in dict(labelled_segmentations)],
        "annotations": [
            {"image_id": 1, "category_id": label, "segmentation": segmentation, "bbox": [60, 30, 130, 190]}
            for label, segmentation in labelled_segmentations
        ],
    }


def studio(kind, value, size=MASK.shape[::-1]):
    result = {"type": kind, "value": value, "from_name": "tool", "original_width": size[0], "original_height": size[1]}
    return [{"data": {"image": "/data/upload/1/0a1b2c3d-a.jpg"}, "annotations": [{"result": [result]}]}]


def yolo(number, mask=MASK):
    return " ".join(map(str, [number, *(outline(mask) / mask.shape[::-1]).ravel()])) + "\n"


def imported(source, *options):
    return train("import", source, "--out", "out", "--json", *options)


def refusal(source, *options):
    message = train("import", source, "--out", "out", *options, status=2)
    assert not list(Path("out").glob("*.json"))
    return " ".join(message.split())


def head_in(file="out/a.json"):
    [head] = Annotation(Path(file)).decode(LabelSettings())[1]
    return head.mask


def photo_of(file="out/a.json"):
    return Annotation(Path(file)).photo_path.resolve().relative_to(Path.cwd().resolve()).as_posix()


def parts_in(file="out/a.json"):
    """Each label's pixels, but for the eyes."""
    shapes = read_document(Path(file)).shapes
    parts = {}
    for label in {shape.label for shape in shapes} - {"eye", "__ignore__"}:
        heads = heads_of([shape for shape in shapes if shape.label == label], MASK.shape[::-1], LabelSettings(), None)
        parts[label] = np.any([head.mask for head in heads], axis=0)
    return parts


def assert_parts(**expected):
    np.testing.assert_equal(parts_in(), expected)
