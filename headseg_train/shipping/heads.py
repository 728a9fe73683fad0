"""The heads of a photo as tables, and the cells that fall to each. It is the graph's `Neighbourhood`.

It hands masks from step to step at the networks' sizes, where `Head` makes them at the photo's for corrections.
"""

from typing import Any, NamedTuple

import numpy as np

from headseg_runtime.choosing import gap_to
from headseg_runtime.detect import faces
from headseg_runtime.detect.detector import Detector
from headseg_runtime.image import geometry
from headseg_runtime.image.patch import tight_corners
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.network.looking import HeadLogits, look_at
from headseg_runtime.ownership import Claim, contested, lead
from headseg_runtime.support.portable import count_to, either, fold

from .recording.control import each
from .recording.pictures import warped

# The logit of head beyond a crop.
BEYOND = -10


class Heads(NamedTuple):
    """Each has a row for every head, the largest face first."""

    faces: Any
    logits: Any
    """The planes of head, and of any parts."""
    to_photo: Any
    shares: Any
    """The planes of the head's firmness and of its firmest rival's, once all have had their say."""

    @property
    def numbers(self) -> Any:
        return count_to(self.faces.shape[0])

    def seen(self, number: Any) -> HeadLogits:
        return HeadLogits(self.logits[number][0], self.logits[number][1:], self.to_photo[number])

    def own(self, number: Any) -> Any:
        """Positive on the cells that fall to it."""
        return lead(*self.shares[number])


def found_heads(photo: Any, detector: Detector, network: HeadNetwork, every: Any, around: Any = None) -> Heads:
    """The largest with its neighbours, or else every one, in the photo or `around` a box."""

    def look(face: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = look_at(photo, faces.frame_of(face), network)
        return np.concatenate([seen.of_head[None], seen.of_parts]), seen.to_photo

    table = detector.largest_with_neighbours(photo, around, or_all=every)
    return shared_out(table, *each(look, table))[0]


def shared_out(table: Any, logits: Any, to_photo: Any) -> tuple[Heads, Any]:
    """The heads that are left with any cell, and their rows in the table."""
    numbers = count_to(table.shape[0])
    boxes = each(lambda number: box_of_cells(logits[number][0] > 0, to_photo[number]), numbers)

    def share_of(number: Any) -> tuple[Any, Any]:
        def claim(other: Any, firmness: Any) -> Claim:
            face_to_cells = geometry.inverse(to_photo[number]) @ faces.frame_of(table[other]).to_photo
            return Claim(firmness, face_to_cells, table[other][faces.LOGIT])

        def add_rival(share: tuple[Any, Any], other: Any) -> tuple[tuple[Any, Any], bool]:
            [theirs] = moved(logits[other][:1], to_photo[other], to_photo[number], share[0].shape)
            return contested(claim(number, share[0]), claim(other, theirs), share[1]), False

        own = logits[number][0]
        share = fold(add_rival, rivals_of(number, boxes), (own, own * 0 + BEYOND))
        return np.stack(share), lead(*share).max() > 0

    shares, has_cells = each(share_of, numbers)
    left = numbers[has_cells]
    return Heads(table[left], logits[left], to_photo[left], shares[left]), left


def nearest_to(heads: Heads, point: Any) -> Any:
    """The number of the head that the point means, in a row that is empty if there is none."""

    def gap_of(number: Any) -> Any:
        places = geometry.transform(heads.to_photo[number], np.argwhere(heads.own(number) > 0)[:, ::-1] + 0.5)
        return gap_to(places, point, faces.frame_of(heads.faces[number]))

    def nearest() -> Any:
        gaps = each(gap_of, heads.numbers)
        return heads.numbers[(gaps < np.inf) & (gaps <= gaps.min())][:1]

    return either(heads.faces.shape[0] > 0, nearest, lambda: heads.numbers)


def box_of_cells(mask: Any, to_photo: Any) -> Any:
    """Its corners (2, 2) in the photo."""
    low, high = tight_corners(mask)
    corners = geometry.transform(to_photo, low + geometry.corners(*(high - low)))
    return np.stack([corners.min(axis=0), corners.max(axis=0)])


def rivals_of(number: Any, boxes: Any) -> Any:
    """The numbers of the others whose boxes overlap this one's."""
    numbers, (low, high) = count_to(boxes.shape[0]), boxes[number]
    return numbers[(np.maximum(boxes[:, 0], low) < np.minimum(boxes[:, 1], high)).all(axis=1) & (numbers != number)]


def moved(logits: Any, to_photo: Any, other_to_photo: Any, size: Any) -> Any:
    """Planes of logits, as they fall into another picture of the photo."""
    # The rim is repeated once, or a head that fills the crop would end half a cell short of its edge.
    padded = np.pad(logits, [(0, 0), (1, 1), (1, 1)], mode="edge")
    to_padded = geometry.scaling(1, (1, 1)) @ geometry.inverse(to_photo) @ other_to_photo
    return warped(padded - BEYOND, to_padded, size, zero_outside=True) + BEYOND
