"""The values of options, in a module that `--help` can import quickly."""

from enum import StrEnum


class Method(StrEnum):
    network = "network"
    color = "color"


class Output(StrEnum):
    cutout = "cutout"
    mask = "mask"
    alpha = "alpha"
    overlay = "overlay"
    labelme = "labelme"


class FaceMethod(StrEnum):
    gauss_remove = "gauss-remove"
    ext_wark = "ext-wark"


class FaceOutput(StrEnum):
    cutout = "cutout"
    mask = "mask"
