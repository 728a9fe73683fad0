"""The names of a photo's results."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..choices import Output
from ..composing.subject import Subject
from .recognising import number_in_mark

# Rejected heads leave gaps among the numbers, though hardly one this long. Listing a large folder would be slow.
_LONGEST_GAP = 50


def left_to_right[Found: Subject](heads: Iterable[Found]) -> list[Found]:
    """In the order in which they are numbered."""
    return sorted(heads, key=lambda head: head.frame.origin[0])


def result_file(plain: Path, number: int | None = None, kind: Output | None = None) -> Path:
    """From `a.png` to `a-2.mask.png`."""
    return plain.with_stem(plain.stem + (f"-{number}" if number else "") + (f".{kind}" if kind else ""))


def numbered_results(plain: Path, kind: Output | None = None, named: Callable[[Path], Path] = Path) -> list[Path]:
    """Those that are there from before. Their mark tells head 3 of `a.jpg` from the result of `a-3.jpg`."""
    found, number, last = [], 0, 0
    while (number := number + 1) <= last + _LONGEST_GAP:
        if number_in_mark(file := named(result_file(plain, number, kind))) == number:
            found.append(file)
            last = number
    return found
