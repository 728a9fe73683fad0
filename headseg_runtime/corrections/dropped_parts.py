"""Leaves whole parts out of a mask."""

from collections.abc import Collection

import numpy as np

from ..evidence import Evidence
from ..image.masks import grown, pieces_with, shrunk
from ..image.patch import Patch

# In units. A loose piece that is nowhere this deep is a speck. An ear is deeper.
_SPECK = 0.14


def without_parts(mask: Patch, evidence: Evidence, dropped: Collection[int]) -> Patch:
    parts, kept = evidence.parts(mask.to_picture, mask.size), mask.values.copy()
    for part in dropped:
        kept &= parts != int(part)
    return mask.holding(kept)


def with_specks(head: Patch, part: np.ndarray, unit: float) -> Patch:
    """These pixels of a head, and the specks that would float free without them."""
    rest = head.values & ~part
    solid = pieces_with(rest, shrunk(rest, np.rint(_SPECK * unit)))
    return head.holding(part | (pieces_with(rest & ~solid, grown(part, 1)) & solid.any()))
