"""Reads and checks options as they are typed, for the command and the service alike."""

import re

from ..choices import Format, Output
from ..errors import ArgumentError

type Numbers = tuple[float, ...]


def places_in(
    near: str | None,
    box: str | None,
    eyes: str | None,
    keep: list[str] | None,
    drop: list[str] | None,
    through: list[str] | None,
    *,
    every_head: bool,
) -> tuple[dict[str, Numbers], dict[str, list[Numbers]]]:
    """The place that chooses the head, and the points that correct it, by their options' names."""
    given = {"near": (near, "X,Y"), "box": (box, "L,T,R,B"), "eyes": (eyes, "X,Y,X,Y")}
    choice = {name: _numbers(text, f"--{name}", form) for name, (text, form) in given.items() if text is not None}
    clicks = {"keep": keep, "drop": drop, "through": through}
    points = {name: [_numbers(text, f"--{name}", "X,Y") for text in texts] for name, texts in clicks.items() if texts}
    if len(choice) + every_head > 1 or (every_head and points):
        raise ArgumentError(
            "give one of --all, --near, --box and --eyes; a correction is for one head, so not for --all"
        )
    return choice, points


def check_format(outputs: tuple[Output, ...], file_format: Format) -> None:
    if Output.parts in outputs and file_format is Format.jpeg:
        raise ArgumentError("JPEG would blur the numbers of the parts; choose png or webp")


def sides_in(text: str | None) -> int | tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX]\s*(\d{1,9})\s*)?", text)):
        raise ArgumentError(f"--size takes pixels, as in 512 or 413x531, not {text!r}")
    return (int(sides[1]), int(sides[2])) if sides[2] else int(sides[1])


def _numbers(text: str, option: str, form: str) -> Numbers:
    try:
        numbers = tuple(float(part.strip(" ()[]")) for part in text.split(","))
    except ValueError:
        numbers = ()
    if len(numbers) != len(form.split(",")):
        raise ArgumentError(f"{option} takes {form} in pixels, not {text!r}")
    return numbers
