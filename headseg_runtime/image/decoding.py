"""The one decoder of photos, for the trainer, the runtime and a packaged wheel, which has no OpenCV."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ..errors import HeadsegError, PhotoError
from ..support import limits
from ..support.files import read_limited
from .metadata import (
    XMP_ORIENTATION,
    Dpi,
    has_xmp_orientation,
    ignore_xmp_orientation,
    refuse_several_frames,
    resolution_of,
)

type Source = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray

# Pillow reads more, some of it by running other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "PPM")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")


class Decoded(NamedTuple):
    """An upright photo."""

    colors: Image.Image | np.ndarray
    """8-bit RGB. It may be the caller's own image or array."""
    srgb: np.ndarray | None = None
    """If the colours are in another `profile`."""
    profile: bytes | None = None
    opacity: np.ndarray | None = None
    dpi: Dpi | None = None


def decoded(source: Source) -> Decoded:
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        with _decoding(getattr(source, "filename", "") or "the image"):
            check_size(source.size)
            dpi = resolution_of(source)
            source.load()
            is_upright = source.getexif().get(ExifTags.Base.Orientation, 1) == 1
            return _from_image(source if is_upright else _turned_upright(source.copy()), dpi)
    if isinstance(source, str | os.PathLike):
        return decoded_file(read_photo_bytes(Path(source)), str(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return decoded_file(bytes(source), "the photo")
    if hasattr(source, "read"):
        return decoded_file(read_open_file(source), str(getattr(source, "name", "the photo")))
    raise PhotoError(
        f"a photo is a path, bytes, an open file, a PIL image or an RGB array, not {type(source).__name__}"
    )


def read_open_file(file: BinaryIO) -> bytes:
    if isinstance(file, io.TextIOBase):
        raise PhotoError('a photo must be opened in binary mode, as in open(path, "rb")')
    data = bytearray()
    while chunk := file.read(limits.MEGABYTE):
        data += chunk
        if len(data) > limits.PHOTO_BYTES:
            raise PhotoError(f"the photo is larger than the limit of {limits.PHOTO_BYTES // limits.MEGABYTE} MB")
    return bytes(data)


def read_photo_bytes(path: Path) -> bytes:
    return read_limited(path, limits.PHOTO_BYTES, PhotoError)


def decoded_file(data: bytes, name: str, *, turn_upright: bool = True) -> Decoded:
    with opened_image(with_end_marker(data), name) as image:
        refuse_several_frames(image, PhotoError)
        dpi = resolution_of(image, turned_upright=turn_upright)
        image.load()
        return _from_image(_turned_upright(image) if turn_upright else image, dpi)


def _turned_upright(image: Image.Image) -> Image.Image:
    """In place, once it is loaded: a PNG may hold its XMP after its pixels."""
    ignore_xmp_orientation(image)
    ImageOps.exif_transpose(image, in_place=True)
    return image


def with_end_marker(data: bytes) -> bytes:
    """A JPEG that lacks only that marker gets it. One that lacks pixels too stays as it is, and fails to decode."""
    if not data.startswith(b"\xff\xd8") or data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda"):
        return data
    try:
        # If the decoder needs any of the padding, two different ones give two different pictures.
        with (
            opened_image(data + bytes(64) + b"\xff\xd9", "") as one,
            opened_image(data + b"\xa5" * 64 + b"\xff\xd9", "") as other,
        ):
            is_whole = one.tobytes() == other.tobytes() and (not one.info.get("progressive") or _has_last_scan(data))
    except PhotoError:
        return data
    return data + b"\xff\xd9" if is_whole else data


def _has_last_scan(data: bytes) -> bool:
    """Whether a progressive JPEG ends in the scan that completes its brightness, as libjpeg's order has it."""
    header = data[data.rfind(b"\xff\xda") :][:10]
    return len(header) == 10 and header[4:6] == b"\x01\x01" and header[8] == 63 and header[9] & 15 == 0


@contextmanager
def opened_image(data: bytes | Path, name: str) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong inside the block is a PhotoError that names it."""
    with _decoding(name), data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file:
        if not (start := file.read(12)):
            raise PhotoError("the file is empty")
        formats = _heic_format() if start[4:8] == b"ftyp" and start[8:12] in _HEIC_BRANDS else _FORMATS
        with Image.open(file, formats=formats) as image:
            check_size(image.size)
            if image.format == "TIFF" and has_xmp_orientation(image):
                # Pillow turns a TIFF by itself, so it must not see that key. No checksum covers it.
                file.seek(0)
                yield Image.open(io.BytesIO(file.read().replace(XMP_ORIENTATION, XMP_ORIENTATION.upper())))
            else:
                ignore_xmp_orientation(image)
                yield image


def check_size(size: tuple[int, int]) -> None:
    width, height = size
    if min(size) < 1:
        raise PhotoError(f"{width} x {height} is no size for a photo")
    if width * height > limits.PHOTO_PIXELS or max(size) > limits.PHOTO_SIDE:
        raise PhotoError(f"{width} x {height} is {_over_the_limit()}")


def _over_the_limit() -> str:
    return f"over the limit of {limits.PHOTO_PIXELS // 10**6} megapixels, or {limits.PHOTO_SIDE} pixels a side"


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except HeadsegError as error:
        raise PhotoError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(f"{name}: {_over_the_limit()}") from error
    except Image.UnidentifiedImageError as error:
        raise PhotoError(f"{name}: damaged, or not a photo in {', '.join(_FORMATS)} or HEIC format") from error
    except Exception as error:  # Pillow's decoders raise many types for a damaged file
        raise PhotoError(f"{name}: cannot be decoded: {error}") from error


def _heic_format() -> tuple[str, ...]:
    try:
        import pillow_heif
    except ImportError:
        raise PhotoError("HEIC photos need what headseg[heic] adds: pip install pillow-heif") from None
    pillow_heif.register_heif_opener()
    return ("HEIF", "AVIF")


def _from_array(array: np.ndarray) -> Decoded:
    if array.dtype not in (np.uint8, np.uint16) or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise PhotoError(
            f"an array must be uint8 or uint16, and grey, RGB or RGBA with channels last; "
            f"this one is {array.dtype} {array.shape}"
        )
    check_size((array.shape[1], array.shape[0]))
    pixels = array if array.dtype == np.uint8 else _as_bytes(array, 65535)
    return Decoded(pixels) if array.shape[2:] == (3,) else _from_image(Image.fromarray(pixels))


def _from_image(image: Image.Image, dpi: Dpi | None = None) -> Decoded:
    profile = image.info.get("icc_profile")
    opacity = None
    if image.mode.startswith(("I", "F")):
        deep = np.asarray(image, np.float32)
        if "transparency" in image.info:
            opacity = (deep != image.info["transparency"]) * np.uint8(255)
        white = 1 if image.mode == "F" and deep.max() <= 1 else 255 if image.mode == "F" else 65535
        image = Image.fromarray(_as_bytes(deep, white))
    elif image.has_transparency_data:
        with_alpha = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        opacity = np.asarray(with_alpha.getchannel("A"))
        image = with_alpha.convert(with_alpha.mode[:-1])
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if opacity is not None and opacity.min() == 255:
        opacity = None

    srgb = in_srgb(image, profile) if profile else None
    if image.mode == "RGB":
        return Decoded(image, srgb, None if srgb is None else profile, opacity, dpi)
    return Decoded(image.convert("RGB") if srgb is None else srgb, opacity=opacity, dpi=dpi)


def _as_bytes(levels: np.ndarray, white: int) -> np.ndarray:
    scaled = np.nan_to_num(levels * np.float32(255 / white), copy=False)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def in_srgb(image: Image.Image, profile: bytes) -> np.ndarray | None:
    """None where the pixels are sRGB already, or the profile is unusable, which viewers also ignore."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        return np.asarray(ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"))
    except OSError, ImageCms.PyCMSError:
        return None
