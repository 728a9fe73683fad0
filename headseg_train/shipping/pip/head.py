"""A head that the model has found, and the order in which the model's steps make a picture of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from PIL import Image

from headseg_runtime import errors
from headseg_runtime.choices import Flag
from headseg_runtime.composing import presets
from headseg_runtime.composing.background import BLUR, Background
from headseg_runtime.composing.options import Options, Size
from headseg_runtime.image.decoding import Decoded, Source, check_size, decoded
from headseg_runtime.image.metadata import described
from headseg_runtime.image.points import checked_point
from headseg_runtime.parts import Part, optional_part

from .model import MODEL_NAME, Model

MODEL = Path(__file__).with_name(MODEL_NAME)
# So many rows are copied at a time, which then stay in the processor's cache.
_STRIP = 32


class NoFaceError(ValueError):
    """The photo shows no face."""


class PhotoError(ValueError):
    """The photo cannot be read."""


class Keywords(TypedDict, total=False):
    crop: bool
    margin: float
    size: Size | None
    level: bool
    round: bool
    background: Background | None
    border: int
    preset: str | None


class Head:
    """Points are (x, y) in the upright photo."""

    def __init__(self, photo: Decoded, known: dict[str, Any], number: float) -> None:
        """What is `known` is shared by all heads of the photo."""
        self._photo, self._known, self._number = photo, known, number

    def __repr__(self) -> str:
        return f"Head(box={self.box})"

    @property
    def box(self) -> tuple[int, ...]:
        """(left, top, right, bottom), where right and bottom lie just past the head."""
        return tuple(map(int, self._judged["box"]))

    @property
    def eyes(self) -> np.ndarray:
        """(2, 2), the eye on the photo's left first. In profile, the far eye is a guess."""
        return self._judged["eyes"].astype(float)

    @property
    def score(self) -> float:
        """From 0 to 1: how sure the detector is that this is a face."""
        return float(self._judged["score"])

    @property
    def confidence(self) -> float:
        """From 0 to 1. It ranks the cutouts of one package; it is not a probability."""
        return float(self._judged["confidence"])

    @property
    def flags(self) -> frozenset[str]:
        """Those of "clipped", "small" and "doubtful" that hold."""
        return frozenset(flag.value for flag, holds in zip(Flag, self._judged["flags"], strict=True) if holds)

    def cutout(
        self, *, without: str | Iterable[str] = (), shoulders: bool = False, **options: Unpack[Keywords]
    ) -> Image.Image:
        """By default RGBA of the photo's size, with no EXIF and no colour under its transparent pixels.

        `without` leaves out "hair", "headwear" or "neck", and `shoulders` takes in the body. `crop` cuts the picture to
        the head, and `size`, a side or (width, height), gives every head the same scale and eye height. Both leave a
        `margin`, as a share of the head's size. `level` turns the eyes level, and `round` clears all but a circle or an
        oval. `background` is a colour, a picture or "blur". `border` is the width in pixels of a sticker's white
        border. `preset`, "35x45" or "2x2", makes a badge.
        """
        return Request(without, shoulders, options).picture_of(self)

    @cached_property
    def _judged(self) -> dict[str, np.ndarray]:
        return _model().run("judge", self._known | {"number": [self._number]})


class Request:
    """Wrong options are refused here, before any work."""

    def __init__(self, without: str | Iterable[str], shoulders: bool, keywords: Keywords) -> None:
        with _reading():
            self._options = Options(**keywords)
        dropped = set(map(optional_part, [without] if isinstance(without, str) else without))
        self._shoulders, self._without = bool(shoulders or self._options.preset), [part in dropped for part in Part]
        for name, is_asked in (("without", dropped), ("shoulders", self._shoulders)):
            if is_asked and (refusal := _model().refusals[name]):
                raise errors.ArgumentError(refusal)

    def picture_of(self, head: Head) -> Image.Image:
        options, model, known, photo = self._options, _model(), head._known, head._photo
        backdrop, kind = options.backdrop, "_shoulders" if self._shoulders else ""
        needs_person = backdrop is BLUR and not model.refusals["shoulders"]
        if (self._shoulders or needs_person) and "body_logits" not in known:
            known |= model.run("bodies", known)
        given: dict[str, Any] = known | {"number": [head._number], "without": self._without, "plan": options.plan}
        # Backgrounds are in sRGB.
        profile = None if backdrop else photo.profile
        rgba = given["rgba"] = model.cutout(given, kind, "paste_shown" if profile else "paste")
        if needs_person:
            given["person"] = rgba if self._shoulders else model.cutout(given, "_shoulders")
        if backdrop or any(options.plan._replace(margin=0)):
            given |= model.run("place" + kind, given)
            with _reading():
                check_size((int(given["result_size"][0]), int(given["result_size"][1])))
            given["backdrop"] = _rgba(backdrop) if isinstance(backdrop, Image.Image) else np.empty((0, 0, 4))
            rgba = model.run(("blur" if backdrop is BLUR else "paint") + kind, given)["picture"]
        image = Image.fromarray(rgba)
        if backdrop and not options.round and getattr(backdrop, "mode", "RGB") == "RGB":
            image = image.convert("RGB")
        return described(image, profile=profile, dpi=presets.DPI if options.preset else photo.dpi)


def heads_in(source: Source, *, near: tuple[float, float] | None = None, every: bool = False) -> list[Head]:
    with _reading():
        photo = decoded(source)
    known = {"shown": _rgba(photo.colors, photo.opacity)}
    known["image"] = known["shown"] if photo.srgb is None else _rgba(photo.srgb, photo.opacity)
    height, width, _ = known["image"].shape
    points = np.empty((0, 2)) if near is None else checked_point(near, (width, height), "near")[None]
    known |= {"photo_size": np.array([width, height]), "near": points, "every": np.array([every])}
    known |= {"is_translucent": np.array([photo.opacity is not None]), "coarseness": np.ones(1)}
    known |= _model().run("find", known)
    return [Head(photo, known, number) for number in known["chosen"]]


def _rgba(colors: Image.Image | np.ndarray, opacity: np.ndarray | None = None) -> np.ndarray:
    """A copy, made strip by strip. Pillow would make three of the whole picture."""
    width, height = colors.size if isinstance(colors, Image.Image) else colors.shape[1::-1]
    rgba = np.empty((height, width, 4), np.uint8)
    for top in range(0, height, _STRIP):
        end = min(top + _STRIP, height)
        strip = (
            colors.crop((0, top, width, end)) if isinstance(colors, Image.Image) else Image.fromarray(colors[top:end])
        )
        rgba[top:end] = np.asarray(strip.convert("RGBA"))
    if opacity is not None:
        rgba[..., 3] = opacity
    return rgba


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except errors.PhotoError as error:
        raise PhotoError(str(error)) from error


@cache
def _model() -> Model:
    return Model(MODEL.read_bytes())
