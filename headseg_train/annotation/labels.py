"""What a label means."""

from functools import cache
from typing import Literal

from ..settings import LabelSettings

Role = Literal["head", "eye", "unknown", "background", "ignore"]
# Later roles win, so that listing `neck` under `ignore` needs no second change under `head`.
_ROLES: tuple[Role, ...] = ("head", "eye", "unknown", "background", "ignore")


def plain(label: str) -> str:
    """`Left Eye`, `left-eye` and `left_eye ` are one label."""
    return "".join(filter(str.isalnum, label.casefold())) or label


@cache
def _roles(settings: LabelSettings) -> dict[str, Role]:
    return {plain(label): role for role in _ROLES for label in getattr(settings, role)}


def role_of(label: str, settings: LabelSettings) -> Role | None:
    return _roles(settings).get(plain(label))
