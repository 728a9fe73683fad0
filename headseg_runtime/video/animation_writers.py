"""Writes GIF and animated WebP a frame at a time. Pillow's own writers would keep every frame in memory."""

import struct
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from ..errors import HeadsegError
from .clip import Moment


class _AnimationWriter:
    """A frame is written once the next one says how long it is shown."""

    ticks_per_second: int
    fewest_ticks: int
    """Browsers slow a shorter frame down, so it is left out."""
    most_ticks: int

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._waiting: tuple[Image.Image, int] | None = None
        self._end = Fraction(0)

    def write(self, picture: Image.Image, moment: Moment) -> None:
        tick, self._end = round(moment.start * self.ticks_per_second), moment.end
        if self._waiting is None:
            self._begin(picture)
        elif tick - self._waiting[1] < self.fewest_ticks:
            return
        else:
            self._show_until(tick)
        self._waiting = picture, tick

    def finish(self) -> None:
        self._show_until(round(self._end * self.ticks_per_second))
        self._conclude()
        self._file.close()

    def close(self) -> None:
        self._file.close()

    def _show_until(self, tick: int) -> None:
        assert self._waiting
        picture, since = self._waiting
        self._add(picture, min(max(tick - since, self.fewest_ticks), self.most_ticks))

    def _begin(self, picture: Image.Image) -> None:
        raise NotImplementedError

    def _add(self, picture: Image.Image, ticks: int) -> None:
        raise NotImplementedError

    def _conclude(self) -> None:
        raise NotImplementedError


class GifWriter(_AnimationWriter):
    ticks_per_second, fewest_ticks, most_ticks = 100, 2, 0xFFFF
    _CLEAR = 255
    _FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
    # Each frame is wiped before the next, or a moving head would leave a trail.
    _WIPE = 2

    def __init__(self, path: Path, comment: bytes) -> None:
        super().__init__(path)
        self._comment = comment

    def _begin(self, picture: Image.Image) -> None:
        self._file.write(b"GIF89a" + struct.pack("<HH3x", *picture.size) + self._FOR_EVER)
        self._file.write(b"!\xfe" + bytes([len(self._comment)]) + self._comment + b"\0")

    def _add(self, picture: Image.Image, ticks: int) -> None:
        options: dict[str, Any] = {"duration": 10 * ticks, "disposal": self._WIPE, "include_color_table": True}
        indexed = picture.convert("RGB").quantize(self._CLEAR, Image.Quantize.FASTOCTREE)
        if picture.mode == "RGBA":
            indexed.putpalette(bytes(indexed.getpalette() or ()).ljust(768, b"\0"))
            indexed.paste(self._CLEAR, mask=Image.fromarray(np.asarray(picture)[..., 3] < 128))
            options["transparency"] = self._CLEAR
        self._file.writelines(GifImagePlugin.getdata(indexed, **options))

    def _conclude(self) -> None:
        self._file.write(b";")


class WebpWriter(_AnimationWriter):
    """The container is described at developers.google.com/speed/webp/docs/riff_container."""

    ticks_per_second, fewest_ticks, most_ticks = 1000, 11, 0xFFFFFF
    _ANIMATED_WITH_XMP, _WITH_ALPHA, _REPLACING = 0x06, 0x10, b"\x02"

    def __init__(self, path: Path, encode: Callable[[Image.Image], bytes]) -> None:
        """`encode` makes a still WebP, whose XMP becomes the animation's."""
        super().__init__(path)
        self._encode, self._xmp = encode, b""

    def _begin(self, picture: Image.Image) -> None:
        flags = self._ANIMATED_WITH_XMP | self._WITH_ALPHA * (picture.mode == "RGBA")
        self._file.write(b"RIFF\0\0\0\0WEBP" + _chunk(b"VP8X", struct.pack("<I", flags) + _sides(picture)))
        self._file.write(_chunk(b"ANIM", bytes(6)))

    def _add(self, picture: Image.Image, ticks: int) -> None:
        chunks = _chunks_of(self._encode(picture))
        pixels = b"".join(_chunk(name, chunks[name]) for name in (b"ALPH", b"VP8 ", b"VP8L") if name in chunks)
        self._file.write(
            _chunk(b"ANMF", bytes(6) + _sides(picture) + ticks.to_bytes(3, "little") + self._REPLACING + pixels)
        )
        self._xmp = chunks[b"XMP "]

    def _conclude(self) -> None:
        self._file.write(_chunk(b"XMP ", self._xmp))
        length = self._file.tell() - 8
        if length >= 1 << 32:
            raise HeadsegError("a WebP holds at most 4 GB; choose WebM")
        self._file.seek(4)
        self._file.write(struct.pack("<I", length))


def _sides(picture: Image.Image) -> bytes:
    return b"".join((side - 1).to_bytes(3, "little") for side in picture.size)


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def _chunks_of(webp: bytes) -> dict[bytes, bytes]:
    chunks, place = {}, 12
    while place < len(webp):
        name, length = struct.unpack_from("<4sI", webp, place)
        chunks[name], place = webp[place + 8 : place + 8 + length], place + 8 + length + length % 2
    return chunks
