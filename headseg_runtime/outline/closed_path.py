"""The best closed path through a map of scores, found exactly."""

import numpy as np

from ..support.compiled import compiled


def best_closed_path(scores: np.ndarray, penalty: float) -> np.ndarray:
    """One offset per row of `scores`, maximising their sum less `penalty` for each offset moved.

    The move from the last row back to the first counts too. A score of minus infinity forbids its offset.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    rows, offsets = scores.shape
    step = np.float32(penalty)
    starts = np.where(np.eye(offsets, dtype=bool), np.float32(0), np.float32(-np.inf))
    history = np.empty((rows, offsets), np.float32)

    # All starts go round at once. Then the best one goes round alone, to record its way.
    totals = starts.copy()
    _go_round(scores, step, totals, history)
    start = int(totals.diagonal().argmax())
    _go_round(scores, step, starts[:, start : start + 1].copy(), history)
    return _trace_back(history, step, start)


@compiled
def _go_round(scores: np.ndarray, penalty: np.float32, totals: np.ndarray, history: np.ndarray) -> None:
    """Advances `totals[offset, start]` over every row, and keeps the first start's totals in `history`."""
    offsets, starts = totals.shape
    for row in range(len(scores)):
        for offset in range(offsets):
            score = scores[row, offset]
            for start in range(starts):
                totals[offset, start] += score
            history[row, offset] = totals[offset, 0]
        # The penalty is linear, so one pass up and one down cover moves of every length.
        for offset in range(1, offsets):
            for start in range(starts):
                totals[offset, start] = max(totals[offset, start], totals[offset - 1, start] - penalty)
        for offset in range(offsets - 2, -1, -1):
            for start in range(starts):
                totals[offset, start] = max(totals[offset, start], totals[offset + 1, start] - penalty)


@compiled
def _trace_back(history: np.ndarray, penalty: np.float32, end: int) -> np.ndarray:
    path = np.empty(len(history), np.int64)
    following = end
    for row in range(len(history) - 1, -1, -1):
        choice, best = following, history[row, following]
        for offset in range(history.shape[1]):
            total = history[row, offset] - penalty * abs(offset - following)
            if total > best:
                choice, best = offset, total
        path[row] = following = choice
    return path
