"""Changes the region that one click is about."""

import numpy as np

from ..image import geometry
from ..image.masks import depth_of, grown, pieces_with
from ..parts import Part
from ..support.odds import sigmoid
from .click_network import click_net, input_planes
from .sheet import Sheet

# In cells: the side of what the network sees around a click.
_WINDOW = 128
# The logit that a cell needs to change sides. It spares a third of the clicks that would do harm.
_CAUTION = 0.5
# In square units. A hole or a loose piece up to this size goes as a whole.
_WHOLE = 1.0
# A hat is dropped whole if the click is this many units inside the mask, where the evidence has this logit or more.
# Any other click on a hat is about its rim.
_INSIDE_HAT, _SURE_HAT = 0.25, 2.0
# A bulge reaches this many times its height to either side. A narrower one is a spike, and a wider one does harm.
_BULGE = 0.9


def flip_region(sheet: Sheet, point: np.ndarray, parts: np.ndarray | None, *, keep: bool) -> None:
    """For a point that is on the wrong side. Given the `parts`, a drop well inside a hat takes the whole hat."""
    cell, seed = sheet.cell_of(point), _around(sheet, point, 0)
    sheet.level[cell] = -0.5 if keep else 0.5
    side = sheet.mask != keep
    whole = pieces_with(side, seed)
    if parts is not None and parts[cell] == Part.headwear and _well_inside(sheet, cell):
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
        is_head, logits = mask[sheet.cell_of(point)], _ask(sheet, point, on_edge=True)
        # Only outwards. A round dent to a point deep inside, such as the end of a narrow gap, takes half the head.
        if not is_head:
            logits = np.maximum(logits, _bulged(sheet, point))
        _adopt(sheet, logits, mask == is_head, _around(sheet, point, 2))


def _bulged(sheet: Sheet, point: np.ndarray) -> np.ndarray:
    """Positive inside the mask with a round bulge out to the point. The network stops short of a click it doubts."""
    mask, place = sheet.mask, sheet.place_of(point)
    depth = depth_of(mask) - 0.5
    signed = np.where(mask, depth, -depth)
    rows, columns = np.indices(mask.shape, np.float32) + 0.5
    away = np.hypot(columns - place[0], rows - place[1]) / (_BULGE * depth[sheet.cell_of(point)] + 0.5)
    return signed - geometry.sample(signed, place[None, None])[0, 0] * np.exp(-(away**2))


def _well_inside(sheet: Sheet, cell: tuple[int, int]) -> bool:
    return bool(sheet.logits[cell] > _SURE_HAT and depth_of(sheet.mask)[cell] > _INSIDE_HAT * sheet.unit)


def _ask(sheet: Sheet, point: np.ndarray, *, on_edge: bool) -> np.ndarray:
    """The logit of head after this click, for the whole sheet."""
    place, mask = sheet.place_of(point), sheet.mask
    left, top = np.maximum(np.minimum(place - _WINDOW / 2, np.subtract(sheet.size, _WINDOW)), 0).astype(int)
    window = np.s_[top : top + _WINDOW, left : left + _WINDOW]
    planes = input_planes(sheet.rgb[window], mask[window], sheet.logits[window], place - (left, top), on_edge=on_edge)
    logits = 8 * sheet.level
    logits[window] = click_net()(planes)[0][0] + (_CAUTION if mask[sheet.cell_of(point)] else -_CAUTION)
    return logits


def _adopt(sheet: Sheet, logits: np.ndarray, side: np.ndarray, seed: np.ndarray) -> None:
    """Of all that the network would change, only what lies on the click's side and hangs together with it."""
    was_head = bool(sheet.mask[side].any())
    region = grown(pieces_with(side & ((logits > 0) != was_head), seed), 1)
    sheet.level[region] = (np.minimum if was_head else np.maximum)(sheet.level, sigmoid(logits) - 0.5)[region]


def _around(sheet: Sheet, point: np.ndarray, cells: int) -> np.ndarray:
    marked = np.zeros(sheet.level.shape, bool)
    marked[sheet.cell_of(point)] = True
    return grown(marked, cells)
