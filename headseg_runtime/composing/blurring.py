"""The photo as a background: blurred, but for the person's own body."""

import numpy as np

from ..bust import FADE_FROM, way_out
from ..image import geometry
from ..image.pixels import alpha_plane, lacking, mixed, resampled, smoothed, smoothed_by_weight, to_bytes
from ..support.portable import array, either
from .ends import Ends
from .placement import Placement
from .subject import Subject

# In units: enough to melt a room, and little enough to keep its colours apart.
_BLUR = 0.2
# In units: the cells on which the body is followed downwards, and how softly the guess ends at its sides.
_CELL, _SOFTNESS = 0.2, 0.3
# In units from the eyes to the feet.
_TALLEST = 26


def blurred_photo(subject: Subject, placement: Placement, alpha: np.ndarray) -> np.ndarray:
    """What goes behind a cutout that has this alpha in the result."""
    if not subject.knows_body:
        return _blurred(subject, placement, alpha)
    person = subject.with_shoulders()
    ends = Ends(person, placement, is_round=False)
    whole = either(subject.has_shoulders, lambda: alpha, lambda: ends.of_plane(alpha_plane(person.rgba), blend=True))
    whole = np.maximum(whole, _below_shoulders(person, placement))
    sharp = ends.without_streaks(placement.of(subject.photo.image, outside=None), whole)
    # Only what the cutout will not add itself, or soft hair would be there twice.
    return mixed(sharp, _blurred(subject, placement, whole), lacking(alpha, whole))


def _blurred(subject: Subject, placement: Placement, alpha: np.ndarray) -> np.ndarray:
    """At a size where the blur spans few pixels, and without the person, who would leave a halo."""
    blur = _BLUR * subject.frame.unit / geometry.scale_of(placement.to_photo)
    shrink = np.maximum(blur / 3, 1)
    to_result, small = geometry.scaling(shrink), np.ceil(array(placement.size) / shrink)
    weight = 1.001 - resampled(alpha, to_result, small).astype(np.float32) / 255
    colors = smoothed_by_weight(subject.photo.warp(placement.to_photo @ to_result, small), weight, blur / shrink)
    return resampled(colors, geometry.scaling(1 / shrink), placement.size)


def _below_shoulders(person: Subject, placement: Placement) -> np.ndarray:
    """uint8 in the result: the body is taken to go straight down from where it fades out, but not over a neighbour."""
    frame, side = person.frame, round(2 * _TALLEST / _CELL)
    # A head tilts more than its body, so down is along a side of the photo.
    axis, rows = frame.to_photo[:2, 0], np.arange(side)[:, None]
    is_nearer = np.arange(2) == np.abs(axis).argmax()
    upright = geometry.similarity(np.where(axis < 0, -frame.unit, frame.unit) * is_nearer, frame.origin)
    to_photo = upright @ geometry.scaling(_CELL, (-_TALLEST, -_TALLEST))
    places = geometry.pixel_grid(to_photo, (side, side))
    # It starts well before the fade, so that it is in full force there.
    is_leaving = (way_out(frame.from_photo @ to_photo, (side, side), frame) > 2 * FADE_FROM - 1) & (rows >= side // 2)
    is_body = person.region.at(places) > 0
    below = (np.cumsum(is_body & is_leaving, axis=0) > 0) & geometry.is_inside(places, person.photo.size)
    for neighbour in person.neighbours:
        below = below & (is_body | (neighbour.at(places) == 0))
    below = below & (rows < side - round(3 * _SOFTNESS / _CELL))
    # Doubled, so that it is whole up to its own edge and the photo's, and fades beyond.
    soft = to_bytes(2 * 255 * smoothed(below.astype(np.float32), _SOFTNESS / _CELL))
    return resampled(soft, geometry.inverse(to_photo) @ placement.to_photo, placement.size, outside=0)
