"""Cuts heads out of photos: `cutout("photo.jpg").save("head.png")`.

Where headseg is installed, `Segmenter.load` also takes this package's name.
"""

from collections.abc import Iterable
from typing import Unpack

from PIL import Image

from headseg_runtime.errors import ArgumentError
from headseg_runtime.image.decoding import Source

from .head import MODEL, Head, Keywords, NoFaceError, PhotoError, Request, heads_in

__all__ = ["MODEL", "ArgumentError", "Head", "NoFaceError", "PhotoError", "cutout", "cutouts", "heads"]


def cutout(
    photo: Source,
    *,
    near: tuple[float, float] | None = None,
    without: str | Iterable[str] = (),
    shoulders: bool = False,
    **options: Unpack[Keywords],
) -> Image.Image:
    """The largest head, or the one `near` a point. `Head.cutout` explains the other options."""
    request = Request(without, shoulders, options)
    for head in heads_in(photo, near=near):
        return request.picture_of(head)
    raise NoFaceError("no face found" if near is None else f"no head found at {near}")


def cutouts(
    photo: Source, *, without: str | Iterable[str] = (), shoulders: bool = False, **options: Unpack[Keywords]
) -> list[Image.Image]:
    """One picture for each head, the largest first."""
    request = Request(without, shoulders, options)
    return [request.picture_of(head) for head in heads(photo)]


def heads(photo: Source) -> list[Head]:
    """Every head, the largest first."""
    return heads_in(photo, every=True)
