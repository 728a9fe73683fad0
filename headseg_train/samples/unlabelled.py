"""Photos without annotations, as portraits whose labels are yet to be filled in."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from headseg_runtime.bundle.refs import DEFAULT, load_bundle
from headseg_runtime.detect.detector import Detector, frames_of
from headseg_runtime.detect.faces import WEAK_LOGIT
from headseg_runtime.errors import SettingsError
from headseg_runtime.image.photo import read_photo
from headseg_runtime.labelme.heads import LabelledHead
from headseg_runtime.support.parallel import Workers

from .extra_photos import ExtraPhoto
from .portrait import Portrait
from .training_set import all_or_raise

# A model's labels hold no finer detail, and such photos are many.
_UNIT_PIXELS = 40
# In pixels. A smaller face is too blurred to learn an outline from.
_LEAST_UNIT = 20


def blank_portraits(sources: Sequence[ExtraPhoto], detector: Detector | None, workers: Workers) -> list[Portrait]:
    """The default detector stands in for a missing one, and for one of format 1, which cannot say how sure it is."""
    detector = detector if detector and detector.knows_pose else load_bundle(DEFAULT).detector
    assert detector
    found = all_or_raise(workers.map(partial(blank_portrait, detector=detector), sources, "Finding faces"))
    if not any(found):
        raise SettingsError("training.unlabelled: none of its photos shows a clear face")
    return [portrait for portrait in found if portrait]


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
