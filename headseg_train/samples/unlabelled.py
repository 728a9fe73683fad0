"""A photo without an annotation, as a portrait whose labels are yet to be filled in."""

import numpy as np

from headseg_runtime.detect.detector import Detector, frames_of
from headseg_runtime.detect.faces import WEAK_LOGIT
from headseg_runtime.image.photo import read_photo
from headseg_runtime.labelme.heads import LabelledHead

from .extra_photos import ExtraPhoto
from .portrait import Portrait

# A model's labels hold no finer detail, and such photos are many.
_UNIT_PIXELS = 40
# In pixels. A smaller face is too blurred to learn an outline from.
_LEAST_UNIT = 20


def blank_portrait(source: ExtraPhoto, detector: Detector) -> Portrait | None:
    """Of the clear face that is nearest to the photo's middle, if there is one."""
    photo = read_photo(source.path)
    faces = frames_of(detector.search(photo), photo.size)
    clear = [face for face in faces if face.unit >= _LEAST_UNIT and (face.logit or 0) >= WEAK_LOGIT]
    if not clear:
        return None
    face = min(clear, key=lambda face: face.distance_to(np.array(photo.size) / 2))
    nothing, others = np.zeros(photo.size[::-1], bool), [other for other in faces if other is not face]
    return Portrait.cut_from(photo, LabelledHead(nothing, nothing, face), face, others, unit_pixels=_UNIT_PIXELS)
