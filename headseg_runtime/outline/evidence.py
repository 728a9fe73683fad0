"""What each method knows about one head."""

from typing import Protocol

import numpy as np

from ..image.patch import Box, Patch

# A claim above this is head.
NEUTRAL = 127


class Evidence(Protocol):
    @property
    def claim(self) -> Patch:
        """uint8: how firmly each pixel is held to be this head's. Of two heads, the firmer claim gets the pixel."""
        ...

    def parts(self, box: Box) -> np.ndarray:
        """The likeliest `Part` of each pixel, supposing that it is head."""
        ...

    def probability(self, points: np.ndarray, lab: np.ndarray) -> np.ndarray:
        """The chance of head at a grid of the photo's points (rows, columns, 2) that have these colours."""
        ...

    def outline(self, mask: Patch, through: np.ndarray | None) -> np.ndarray:
        """The outline of what is left of the claim. Given points, even none, Cluster Cutting draws it through them."""
        ...
