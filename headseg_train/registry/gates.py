"""What `eval` found of a version, as a store keeps it."""

from typing import Literal

from pydantic import BaseModel

from headseg_runtime.bundle.manifest import Digest


class GateRecord(BaseModel):
    """It names no file."""

    verdict: Literal["passed", "failed", "scored"]
    """An `eval` without thresholds only scores."""
    reasons: list[str]
    thresholds: dict[str, float]
    scores: dict[str, float]
    against: Digest | None
    method: str
    samples: int
    left_out: dict[str, int]
    test_set: Digest
    time: str

    def in_words(self) -> str:
        iou = f", IoU {self.scores['iou']:.3f} on {self.samples}" if self.scores else ""
        return f"{self.verdict}{iou}"


def deciding(records: list[GateRecord]) -> GateRecord | None:
    """The latest gate, which a later `eval` without thresholds does not clear; else the latest scores."""
    gates = [record for record in records if record.verdict != "scored"]
    return (gates or records or [None])[-1]  # type: ignore[list-item]
