"""sRGB to CIE L*a*b*. OpenCV's own conversion spends a tenth of a second on its tables at first use."""

import cv2
import numpy as np

_LEVELS = np.arange(256) / 255
_TO_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_TO_XYZ = np.array([[0.412453, 0.35758, 0.180423], [0.212671, 0.71516, 0.072169], [0.019334, 0.119193, 0.950227]])
_TO_XYZ_OVER_WHITE = _TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)
_TO_UNIT_LAB = np.array([[0, 116, 0, -16], [500, -500, 0, 128], [0, 200, -200, 128]]) / [[100], [255], [255]]


def unit_lab(rgb: np.ndarray) -> np.ndarray:
    """For 8-bit (rows, columns, 3): L*/100, (a* + 128)/255 and (b* + 128)/255, as float32."""
    xyz = cv2.transform(cv2.LUT(rgb, _TO_LINEAR), _TO_XYZ_OVER_WHITE)
    return cv2.transform(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), _TO_UNIT_LAB)
