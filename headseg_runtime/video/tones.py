"""From HDR and wide colours, as phones record them, to those of an ordinary screen (ITU-R BT.2100 and BT.2408)."""

from functools import cache

import cv2
import numpy as np

# The numbers of transfer curves and of primaries in ITU-T H.273.
_PQ, _HLG = 16, 18
_BT_2020, _DISPLAY_P3 = 9, 12
_TO_BT_709 = {
    _BT_2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    _DISPLAY_P3: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
}
# In candelas a square metre: a white sheet in an HDR picture.
_WHITE = 203
# Light is counted in 16 bits, up to this many times that white.
_BRIGHTEST = 5
# As a share of white. Brighter light is compressed, so that a lit cheek or a window keeps its shading.
_KNEE = 0.65
_GAMMA = 2.4
_LEVELS = np.linspace(0, 1, 1 << 16)


def is_wide(transfer: int, primaries: int) -> bool:
    return transfer in (_PQ, _HLG) or primaries in _TO_BT_709


def in_srgb(rgb: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """From 16 bits to 8."""
    light = _light_of(transfer).take(rgb)
    # In floats, since OpenCV's product overflows in 16 bits.
    light = cv2.transform(light, _TO_BT_709[primaries]) if primaries in _TO_BT_709 else light
    return _bytes_of(is_hdr=transfer in (_PQ, _HLG)).take(light.astype(np.int32), mode="clip")


@cache
def _light_of(transfer: int) -> np.ndarray:
    if transfer == _PQ:
        root = _LEVELS ** (32 / 2523)
        light = 10_000 / _WHITE * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    elif transfer == _HLG:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = 1000 / _WHITE * np.where(_LEVELS < 0.5, _LEVELS**2 / 3, bright) ** 1.2
    else:
        light = _LEVELS**_GAMMA
    return (light / _BRIGHTEST * 65535).astype(np.float32)


@cache
def _bytes_of(*, is_hdr: bool) -> np.ndarray:
    light = _LEVELS * _BRIGHTEST
    if is_hdr:
        excess = np.maximum(light - _KNEE, 0)
        light = light - excess + excess / (1 + excess / (1 - _KNEE))
    return np.rint(255 * np.minimum(light, 1) ** (1 / _GAMMA)).astype(np.uint8)
