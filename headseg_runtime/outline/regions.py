"""Changes the region that one click is about."""

import numpy as np

from ..image.masks import grown, pieces_with
from ..parts import Part
from ..support.odds import sigmoid
from .click_network import click_net, input_planes
from .sheet import Sheet

# In cells: the side of what the network sees around a click.
_WINDOW = 128
# The network must be this sure before a cell changes sides, so that a click seldom does harm.
SURE = 0.0
# In square units. A hole or a loose piece up to this size goes as a whole.
_WHOLE = 1.0
# A hat is dropped whole if the evidence is this sure that the click is on the head.
_SURE_HAT = 2.0
SEED = 2


def flip_region(sheet: Sheet, point: np.ndarray, parts: np.ndarray | None, *, keep: bool) -> None:
    """For a point that is on the wrong side."""
    cell, seed = sheet.cell_of(point), _around(sheet, point, 0)
    sheet.level[cell] = -0.5 if keep else 0.5
    side = sheet.mask != keep
    whole = pieces_with(side, seed)
    if parts is not None and not keep and parts[cell] == Part.headwear and sheet.logits[cell] > _SURE_HAT:
        whole = pieces_with(side & (parts == Part.headwear), seed)
    elif np.count_nonzero(whole) > _WHOLE * sheet.unit**2 or (keep and whole[[0, -1]].any()):
        logits = _ask(sheet, point, on_edge=False)
        _adopt(sheet, logits, side, _around(sheet, point, 1))
        whole = _around(sheet, point, 1) * (sheet.mask[cell] != keep)
    sheet.level[whole] = 0.5 if keep else -0.5


def move_edge(sheet: Sheet, point: np.ndarray) -> None:
    """Towards a point that the outline must pass through, unless it is there already."""
    near, mask = _around(sheet, point, 1), sheet.mask
    if mask[near].all() or not mask[near].any():
        _adopt(sheet, _ask(sheet, point, on_edge=True), mask == mask[sheet.cell_of(point)], _around(sheet, point, SEED))


def _ask(sheet: Sheet, point: np.ndarray, *, on_edge: bool) -> np.ndarray:
    """The logit of head after this click, for the whole sheet."""
    place, mask = sheet.place_of(point), sheet.mask
    left, top = np.maximum(np.minimum(place - _WINDOW / 2, np.subtract(sheet.size, _WINDOW)), 0).astype(int)
    window = np.s_[top : top + _WINDOW, left : left + _WINDOW]
    planes = input_planes(sheet.rgb[window], mask[window], sheet.logits[window], place - (left, top), on_edge=on_edge)
    logits = 8 * sheet.level
    logits[window] = click_net()(planes)[0][0]
    return logits


def _adopt(sheet: Sheet, logits: np.ndarray, side: np.ndarray, seed: np.ndarray) -> None:
    """Of all that the network would change, only what lies on the click's side and hangs together with it."""
    was_head = bool(sheet.mask[side].any())
    logits = logits + (SURE if was_head else -SURE)
    region = grown(pieces_with(side & ((logits > 0) != was_head), seed), 1)
    sheet.level[region] = (np.minimum if was_head else np.maximum)(sheet.level, sigmoid(logits) - 0.5)[region]


def _around(sheet: Sheet, point: np.ndarray, cells: int) -> np.ndarray:
    marked = np.zeros(sheet.level.shape, bool)
    marked[sheet.cell_of(point)] = True
    return grown(marked, cells)
