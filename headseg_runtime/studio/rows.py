"""Row-wise operations that both face methods use."""

import numpy as np


def between_outermost(mask: np.ndarray) -> np.ndarray:
    """Each row from its first True to its last (section III.E)."""
    columns = np.arange(mask.shape[1], dtype=np.int16)
    first = mask.argmax(axis=1).astype(np.int16)
    end = ((mask.shape[1] - mask[:, ::-1].argmax(axis=1)) * mask.any(axis=1)).astype(np.int16)
    return (columns >= first[:, None]) & (columns < end[:, None])
