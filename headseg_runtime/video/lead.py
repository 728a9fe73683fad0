"""Which of a clip's heads is cut out, when only one is."""

from contextlib import suppress
from typing import Any

from ..choosing import head_in, head_near
from ..errors import NoFaceError
from ..head import Head
from ..image.points import checked_box, checked_point
from .follower import LONGEST_HIDDEN

# The largest head stays the lead for as long as it is there, unless another is this many times as wide.
_UPSTAGING = 2


class Lead:
    """It stays with one person. While that one is hidden, nobody who was there already steps in."""

    def __init__(self, near: Any = None, box: Any = None) -> None:
        self._near, self._box = near, box
        self._track: int | None = None
        self._company: set[int | None] = set()
        self._missed_for = 0

    def among(self, heads: list[Head]) -> Head | None:
        """To be asked once for each frame, with the largest head first."""
        lead = next((head for head in heads if head.track == self._track), None)
        if lead is None:
            self._missed_for += 1
            is_gone = self._missed_for > LONGEST_HIDDEN
            lead = self._chosen([head for head in heads if is_gone or head.track not in self._company])
        elif self._near is None and self._box is None and heads[0].frame.unit > _UPSTAGING * lead.frame.unit:
            lead = heads[0]
        if lead:
            self._track, self._company, self._missed_for = lead.track, {head.track for head in heads}, 0
        return lead

    def _chosen(self, heads: list[Head]) -> Head | None:
        with suppress(NoFaceError):
            if heads and self._near is not None:
                return head_near(heads, checked_point(self._near, heads[0].photo.size, "near"))
            if heads and self._box is not None:
                return head_in(heads, checked_box(self._box, heads[0].photo.size))
            return heads[0] if heads else None
        return None
