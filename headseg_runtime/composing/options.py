"""The options of a cutout, checked. A packaged wheel holds a copy of this file, so it needs no OpenCV."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ..errors import ArgumentError
from ..support import limits
from . import presets
from .background import Backdrop, Background, backdrop_of

type Size = int | tuple[int, int]


class Plan(NamedTuple):
    """The options but the background as numbers, which a graph can be given. 0 stands for no, and for none."""

    crop: Any = 0
    margin: Any = 0
    level: Any = 0
    round: Any = 0
    border: Any = 0
    width: Any = 0
    height: Any = 0
    least_head: Any = 0
    most_head: Any = 0
    usual_head: Any = 0
    lowest_eyes: Any = 0
    highest_eyes: Any = 0

    @property
    def badge(self) -> presets.Badge:
        """Its `usual_head` is 0 if this is no badge."""
        head, eyes = (self.least_head, self.most_head), (self.lowest_eyes, self.highest_eyes)
        return presets.Badge((self.width, self.height), head, self.usual_head, eyes)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `Head.cutout`."""

    crop: bool = False
    margin: float = 0.1
    size: Size | None = None
    level: bool = False
    round: bool = False
    background: Background | None = None
    border: int = 0
    preset: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.margin, Real) and 0 <= self.margin <= limits.MARGIN):
            raise ArgumentError(
                f"the margin must be a share of the head's size from 0 to {limits.MARGIN}, not {self.margin!r}"
            )
        if not (isinstance(self.border, Integral) and 0 <= self.border <= limits.BORDER):
            raise ArgumentError(f"the border must be a whole number from 0 to {limits.BORDER}, not {self.border!r}")
        if self._badge and (self.crop or self.size is not None):
            raise ArgumentError("a preset has its own size, so it goes with neither a size nor a crop")
        self._sides, self.backdrop  # noqa: B018 (wrong ones are refused before any work)

    @property
    def plan(self) -> Plan:
        badge, level = self._badge, bool(self.level or self._badge)
        frame = (*badge.size, *badge.head, badge.usual_head, *badge.eyes) if badge else self._sides or ()
        plan = Plan(bool(self.crop), self.margin, level, bool(self.round), self.border, *frame)
        return Plan(*np.array(plan, np.float64))

    @cached_property
    def backdrop(self) -> Backdrop | None:
        return backdrop_of(presets.BACKGROUND if self._badge and self.background is None else self.background)

    @cached_property
    def _badge(self) -> presets.Badge | None:
        return None if self.preset is None else presets.badge_named(self.preset)

    @cached_property
    def _sides(self) -> tuple[int, int] | None:
        if self.size is None:
            return None
        sides = self.size if isinstance(self.size, tuple | list) else (self.size, self.size)
        if len(sides) != 2 or not all(isinstance(side, Integral) and 1 <= side <= limits.SIZE for side in sides):
            raise ArgumentError(
                f"the size must be a whole number from 1 to {limits.SIZE}, or a width and a height, not {self.size!r}"
            )
        return int(sides[0]), int(sides[1])
