"""What the two methods hand to Cluster Cutting."""

from typing import Protocol

import numpy as np


class Evidence(Protocol):
    rough_outline: np.ndarray
    """Points of the photo (n, 2), clockwise on screen."""

    def probability(self, points: np.ndarray, lab: np.ndarray) -> np.ndarray:
        """The chance of head at a grid of the photo's points (rows, columns, 2) that have these colours."""
        ...
