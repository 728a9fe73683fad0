"""A bundle's manifest."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..settings import RuntimeSettings, Section

NAME = "manifest.json"
FORMAT = "headseg-bundle"
FORMAT_VERSION = 1

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class SampleEntry(Section):
    annotation: Digest
    photo: Digest | None
    held_out: bool
    eyes_found: bool


class Scores(Section):
    method: str
    samples: int
    iou: float
    iou_p5: float
    boundary_f: float


class NetworkEntry(Section):
    mode: Literal["adapt", "keep", "finetune", "scratch"]
    outcome: str


class Manifest(Section):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    members: dict[str, Digest] = Field(default_factory=dict)
    fingerprint: Digest
    settings: RuntimeSettings
    trainer_settings: dict[str, dict[str, Any]]
    libraries: dict[str, str]
    base: Digest | None
    network: NetworkEntry | None
    variance_explained: list[float]
    scores: Scores | None
    licences: list[str]
    credits: list[str]
    limits: list[str]
    samples: list[SampleEntry]
    skipped: list[Digest]
    other_fitted_photos: list[Digest]
    """Photos beyond `samples` that the networks were fitted on: the bases', and the face crops."""

    def fitted_photos(self) -> set[str]:
        own = {sample.photo for sample in self.samples if sample.photo and not sample.held_out}
        return own | set(self.other_fitted_photos)
