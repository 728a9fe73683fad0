"""The order in which a placed head gets its border, its background and its round edge."""

from typing import Any

import numpy as np

from ..image.pixels import Picture, alpha_plane, as_rgba, fitted, in_front_of
from ..support.portable import either
from .blurring import blurred_photo
from .border import with_border
from .ends import Ends
from .options import Plan
from .placement import Placement
from .rounding import rounded
from .subject import Subject


def foreground(subject: Subject, placement: Placement, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """The RGBA of the placed head, without its border and with it."""
    placed = either(
        subject.has_shoulders,
        lambda: Ends(subject, placement, is_round=plan.round > 0).of_rgba(subject.rgba),
        lambda: placement.of_rgba(subject.rgba),
    )
    return placed, either(plan.border > 0, lambda: with_border(placed, plan.border), lambda: placed)


def finished(
    subject: Subject,
    placement: Placement,
    plan: Plan,
    placed: np.ndarray,
    bordered: np.ndarray,
    backdrop: Picture,
    *,
    has_backdrop: Any,
    is_blur: Any,
) -> Picture:
    def behind() -> Picture:
        return either(
            is_blur,
            lambda: blurred_photo(subject, placement, alpha_plane(placed)),
            lambda: fitted(backdrop, placement.size),
        )

    picture = either(has_backdrop, lambda: in_front_of(behind(), bordered), lambda: bordered)
    return either(plan.round > 0, lambda: rounded(as_rgba(picture)), lambda: picture)
