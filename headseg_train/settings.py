"""headseg.toml: the runtime's settings and the trainer's own."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from headseg_runtime.choices import Method
from headseg_runtime.labelme.labels import LabelSettings
from headseg_runtime.settings import RuntimeSettings, Section
from headseg_runtime.settings_file import read_settings, settings_file


class PriorSettings(Section):
    smoothing: float = Field(default=0.05, ge=0, le=1)


class ShapeSettings(Section):
    components: int = Field(default=6, ge=1, le=16)
    rotation_degrees: float = Field(default=5.0, ge=0, le=45)
    scaling: float = Field(default=0.07, ge=0, le=0.5)
    mirror: bool = True


class HoldoutSettings(Section):
    share: float = Field(default=0.1, ge=0, le=0.5)
    least_photos: int = Field(default=100, ge=2)


class TrainingSettings(Section):
    seed: int = Field(default=0, ge=0, lt=2**32)
    steps: int | None = Field(default=None, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: float = Field(default=0.004, gt=0)
    encoder: str = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
    locator_steps: int | None = Field(default=None, ge=1)
    detector: bool = False
    faces: Path | None = None
    mattes: Path | None = None
    backgrounds: Path | None = None
    negatives: Path | None = None
    unlabelled: Path | None = None
    guide: str = "facebook/dinov2-small"
    skip_backgrounds: tuple[str, ...] = ()


class CardSettings(Section):
    licences: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()


class Thresholds(Section):
    """A name's `min_` or `max_` says which way is stricter."""

    min_iou: float | None = Field(default=None, ge=0, le=1)
    min_worst: float | None = Field(default=None, ge=0, le=1)
    max_blobs: float | None = Field(default=None, ge=0, le=1)
    min_folder_iou: float | None = Field(default=None, ge=0, le=1)
    max_drop: float | None = Field(default=None, ge=-1, le=1)

    def given(self) -> dict[str, float]:
        return self.model_dump(include=set(Thresholds.model_fields), exclude_none=True)


class GateSettings(Thresholds):
    folder: Path | None = None
    against: str = "production"
    method: Method | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.folder is None) == bool(self.given()):
            raise ValueError("a gate needs both a folder and a threshold, such as min_iou")
        return self


class Settings(RuntimeSettings):
    labels: LabelSettings = LabelSettings()
    prior: PriorSettings = PriorSettings()
    shape: ShapeSettings = ShapeSettings()
    holdout: HoldoutSettings = HoldoutSettings()
    training: TrainingSettings = TrainingSettings()
    card: CardSettings = CardSettings()
    gate: GateSettings = GateSettings()

    def for_runtime(self) -> RuntimeSettings:
        return RuntimeSettings.model_validate(self.model_dump(include=set(RuntimeSettings.model_fields)))

    def for_manifest(self) -> dict[str, Any]:
        """The trainer's own sections, without paths or file names. The gate judges a bundle, and is no part of it."""
        sections = self.model_dump(mode="json", exclude={*RuntimeSettings.model_fields, "card", "gate"})
        for key in ("faces", "mattes", "backgrounds", "negatives", "unlabelled", "guide", "skip_backgrounds"):
            del sections["training"][key]
        return sections


def load_settings(path: Path | None = None) -> Settings:
    """From `path`, or else from the working folder's headseg.toml if it has one."""
    path = settings_file(path)
    if path is None:
        return Settings()
    settings = read_settings(path, Settings)
    sections = {name: _with_folders_under(path.parent, getattr(settings, name)) for name in ("training", "gate")}
    # A name that is no folder there is one on Hugging Face.
    if (guide := path.parent / settings.training.guide).is_dir():
        sections["training"] = sections["training"].model_copy(update={"guide": str(guide)})
    return settings.model_copy(update=sections)


def _with_folders_under(parent: Path, section: Section) -> Section:
    return section.model_copy(update={key: parent / value for key, value in section if isinstance(value, Path)})
