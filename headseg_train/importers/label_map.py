"""Which of another tool's classes are head, and which are eyes."""

import re
from dataclasses import dataclass

from headseg_runtime.labelme.labels import LabelSettings, Role, plain, role_of

# Labels for regions whose role a reader has settled itself.
HEAD, EYE, UNKNOWN = "<head>", "<eye>", "<unknown>"
_SETTLED: dict[str, Role] = {HEAD: "head", EYE: "eye", UNKNOWN: "unknown"}


@dataclass(frozen=True)
class LabelMap:
    settings: LabelSettings
    head: frozenset[str] = frozenset()
    """What --head names, in place of the settings' labels."""
    eye: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, settings: LabelSettings, head: str | None, eye: str | None) -> "LabelMap":
        return cls(settings, _classes(head or ""), _classes(eye or ""))

    def role(self, *names: str) -> Role | None:
        """Of a class that may go by several names, such as a number and a word."""
        if names[0] in _SETTLED:
            return _SETTLED[names[0]]
        keys = set(map(plain, names))
        usual = next(filter(None, (role_of(name, self.settings) for name in names)), None)
        if keys & self.eye or usual == "eye":
            return "eye"
        if keys & self.head:
            return "head"
        return None if self.head and usual == "head" else usual


def _classes(text: str) -> frozenset[str]:
    """`hair, 1-3, #ff0000`."""
    classes: set[str] = set()
    for part in filter(None, map(str.strip, text.split(","))):
        span = re.fullmatch(r"([0-9]{1,5})\s*-\s*([0-9]{1,5})", part)
        classes |= set(map(str, range(int(span[1]), int(span[2]) + 1))) if span else {plain(part)}
    return frozenset(classes)
