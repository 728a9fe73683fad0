"""Where the shoulders end. Little is known far from the face, so a body fades out along an oval there."""

import numpy as np

from .image import geometry
from .image.frame import Frame
from .image.patch import Patch, overlap, warp_into, window
from .image.pixels import thinned

# In units: the oval's half width and half height. Further down, the network loses track of whose clothes it sees.
REACH = (7.2, 5.6)
# The share of the way to the oval at which the fade begins. A sized picture of the usual margin ends before it.
FADE_FROM = 0.9
# In units below the eyes, for a usual face.
CHIN_Y = 1.8
# The oval is drawn in so many cells a side, which is smooth at any size.
_CELLS = 256


def way_out(to_face: np.ndarray, size: geometry.Size, frame: Frame) -> np.ndarray:
    """For each pixel of a picture that `to_face` places: 0 in the middle of the head, and 1 on the oval."""
    x, y = geometry.pixel_centres(to_face, size)
    return np.hypot((x - frame.centre) / REACH[0], y / REACH[1])


def eased(share: np.ndarray) -> np.ndarray:
    """uint8 that rises from 0 to 255 as the share goes from 0 to 1, with no kink at either end."""
    share = np.clip(share, 0, 1)
    return np.rint(255 * share * share * (3 - 2 * share)).astype(np.uint8)


def left_by_fade(to_face: np.ndarray, size: geometry.Size, frame: Frame) -> np.ndarray:
    """The 255ths of each pixel's alpha that stay."""
    return eased((1 - way_out(to_face, size, frame)) / (1 - FADE_FROM))


def fade_out(rgba: np.ndarray, frame: Frame, person: Patch, spared: Patch) -> None:
    """Changes a cutout of the photo's size in place, but for the `spared` pixels."""
    left, top, right, bottom = person.box
    # The matte reaches less than a unit beyond the mask.
    room = int(frame.unit) + 2
    box = overlap((left - room, top - room, right + room, bottom + room), (0, 0, rgba.shape[1], len(rgba)))
    assert box
    side = 2.1 * max(REACH)
    to_face = geometry.scaling(side / _CELLS, (frame.centre - side / 2, -side / 2))
    cells = left_by_fade(to_face, (_CELLS, _CELLS), frame)
    share = np.maximum(warp_into(box, cells, frame.to_photo @ to_face), spared.within(box) * np.uint8(255))
    rgba[window(box)] = thinned(rgba[window(box)], share)
