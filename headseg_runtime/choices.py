"""The values of options, in a module that `--help` can import quickly."""

from enum import StrEnum


class Method(StrEnum):
    network = "network"
    color = "color"


class Output(StrEnum):
    cutout = "cutout"
    mask = "mask"
    alpha = "alpha"
    parts = "parts"
    overlay = "overlay"
    labelme = "labelme"


class Format(StrEnum):
    png = "png"
    webp = "webp"
    jpeg = "jpeg"

    @property
    def suffix(self) -> str:
        return ".jpg" if self is Format.jpeg else f".{self}"


class FileFormat(StrEnum):
    """Those of photos and those of clips. A clip in PNG or JPEG is a folder of pictures."""

    png = "png"
    webp = "webp"
    jpeg = "jpeg"
    gif = "gif"
    webm = "webm"
    mov = "mov"
    mp4 = "mp4"

    @property
    def suffix(self) -> str:
        return Format(self).suffix if self.holds_photo else f".{self}"

    @property
    def holds_photo(self) -> bool:
        return self.value in Format

    @property
    def is_movie(self) -> bool:
        return self in (FileFormat.webm, FileFormat.mov, FileFormat.mp4)

    @property
    def is_folder(self) -> bool:
        return self in (FileFormat.png, FileFormat.jpeg)


class Without(StrEnum):
    hair = "hair"
    headwear = "headwear"
    neck = "neck"


class Preset(StrEnum):
    mm_35x45 = "35x45"
    inch_2x2 = "2x2"


class Flag(StrEnum):
    clipped = "clipped"
    small = "small"
    doubtful = "doubtful"


class FaceMethod(StrEnum):
    gauss_remove = "gauss-remove"
    ext_wark = "ext-wark"


class FaceOutput(StrEnum):
    cutout = "cutout"
    mask = "mask"
