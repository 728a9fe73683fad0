"""The eyes that an `eyes.csv` beside the photos gives."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..samples.extra_photos import ExtraPhotos
from ..settings import TrainingSettings
from .items import Drawing, Region
from .label_map import EYE, LabelMap


def listed_eyes(photos: list[Path]) -> dict[Path, np.ndarray]:
    """(2, 2) for each photo, by its resolved path."""
    folders = sorted(folder for folder in {photo.parent for photo in photos} if (folder / "eyes.csv").is_file())
    faces = (face for folder in folders for face in ExtraPhotos.named_in(TrainingSettings(faces=folder)).faces)
    return {face.path.resolve(): np.reshape(face.eyes, (2, 2)) for face in faces}


def with_listed_eyes(drawing: Drawing, eyes: np.ndarray, labels: LabelMap) -> Drawing:
    """They replace a lone eye of its own. An eye's mask stays, since it is also face."""
    kept = [region for region in drawing.regions if region.kind == "mask" or labels.role(region.label) != "eye"]
    return replace(drawing, regions=kept + [Region(EYE, "point", eye[None]) for eye in eyes])
