"""The values of options, in a module that `--help` can import quickly."""

from enum import StrEnum


class NetworkMode(StrEnum):
    adapt = "adapt"
    keep = "keep"
    none = "none"
    finetune = "finetune"
    scratch = "scratch"

    @property
    def starts_from_base(self) -> bool:
        return self in (NetworkMode.adapt, NetworkMode.keep, NetworkMode.finetune)

    @property
    def trains(self) -> bool:
        return self in (NetworkMode.finetune, NetworkMode.scratch)
