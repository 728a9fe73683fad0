"""The paper's baseline (section IV): skin by the ratio of red to green."""

import cv2
import numpy as np

from .rows import between_outermost

_RATIOS = (1.2, 1.45)
_OPENING = np.ones((3, 3), np.uint8)


def ext_wark(rgb: np.ndarray) -> np.ndarray:
    red, green = rgb[..., 0], rgb[..., 1].astype(np.float32)
    skin = (red >= _RATIOS[0] * green) & (red <= _RATIOS[1] * green) & (green > 0)
    return between_outermost(cv2.morphologyEx(skin.view(np.uint8), cv2.MORPH_OPEN, _OPENING).view(np.bool_))
