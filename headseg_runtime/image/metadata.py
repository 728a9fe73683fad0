"""What a picture's file says beside its pixels: its orientation, its resolution, and its other frames."""

import math
from typing import IO, Any

from PIL import ExifTags, Image

type Dpi = tuple[float, float]

XMP_ORIENTATION = b"tiff:Orientation"
_XMP_KEYS = ("xmp", "XML:com.adobe.xmp")
_TAG = ExifTags.Base
# How many of each of EXIF's units make an inch.
_INCH = 2
_UNITS_PER_INCH = {_INCH: 1.0, 3: 2.54}
# A JPEG's header holds no more.
_MOST_DPI = 65535
# TIFF's tag for the kind of a page has these bits for a thumbnail and for a mask.
_NO_PAGE = 0b101


class Picture(Image.Image):
    """Saves its colour profile and resolution in every format, which Pillow does only when asked."""

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        own = {key: self.info[key] for key in ("icc_profile", "dpi") if key in self.info} | params
        if own.get("dpi") and _format_of(fp, format) in ("WEBP", "AVIF", "HEIF"):
            # These have no other place for it.
            exif = Image.Exif()
            exif.update({_TAG.XResolution: own["dpi"][0], _TAG.YResolution: own["dpi"][1], _TAG.ResolutionUnit: _INCH})
            own.setdefault("exif", exif.tobytes())
        super().save(fp, format, **own)


def described(image: Image.Image, *, profile: bytes | None = None, dpi: Dpi | None = None) -> Picture:
    """The same image, with this metadata and no other."""
    image.__class__ = Picture
    assert isinstance(image, Picture)
    image.info = {key: value for key, value in (("icc_profile", profile), ("dpi", dpi)) if value}
    return image


def has_xmp_orientation(image: Image.Image) -> bool:
    return any(XMP_ORIENTATION.decode() in str(image.info.get(key, "")) for key in _XMP_KEYS)


def ignore_xmp_orientation(image: Image.Image) -> None:
    """Pillow falls back on it where EXIF has none. Browsers and labelme do not, so outlines would be misplaced."""
    if image.format != "TIFF" and has_xmp_orientation(image):
        exif, bare = image.getexif(), Image.Image()
        bare.info = {key: value for key, value in image.info.items() if key not in _XMP_KEYS}
        exif[_TAG.Orientation] = bare.getexif().get(_TAG.Orientation, 1)


def resolution_of(image: Image.Image, *, turned_upright: bool = True) -> Dpi | None:
    """Across and down, if the file states one."""
    exif = image.getexif()
    # Pillow makes one up for a JPEG whose header has none, and for a TIFF.
    is_stated = image.format != "TIFF" and image.info.get("jfif_unit", 0 if "JPEG" in str(image.format) else 1)
    try:
        if is_stated and "dpi" in image.info:
            across, down = map(float, image.info["dpi"])
        else:
            per_inch = _UNITS_PER_INCH[exif.get(_TAG.ResolutionUnit, _INCH)]
            across, down = (float(exif[tag]) * per_inch for tag in (_TAG.XResolution, _TAG.YResolution))
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    if not all(math.isfinite(dpi) and 1 < dpi <= _MOST_DPI for dpi in (across, down)):
        return None
    return (down, across) if turned_upright and exif.get(_TAG.Orientation) in (5, 6, 7, 8) else (across, down)


def refuse_several_frames(image: Image.Image, refusal: type[Exception]) -> None:
    """A thumbnail, a depth map or a gain map is no frame, and a phone's MPO file holds only such extras."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    main, form, count = image.tell(), (image.size, image.mode), getattr(image, "n_frames", 1)
    if image.format in ("TIFF", "HEIF"):
        for other in set(range(count)) - {main}:
            image.seek(other)
            if image.format == "TIFF":
                count -= bool(image.getexif().get(_TAG.NewSubfileType, 0) & _NO_PAGE)
            else:
                count -= (image.size, image.mode) != form
        image.seek(main)
    if count > 1:
        kind = f"a TIFF of {count} pages" if image.format == "TIFF" else f"an animated {image.format} of {count} frames"
        raise refusal(f"{kind} is not one photo; save the one that you want as a file of its own")


def _format_of(file: str | IO[bytes], named: str | None) -> str | None:
    if named:
        return named.upper()
    name = file.name if hasattr(file, "write") and hasattr(file, "name") else file
    return Image.registered_extensions().get(f".{str(name).rpartition('.')[2].lower()}")
