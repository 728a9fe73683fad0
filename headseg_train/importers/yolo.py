"""Ultralytics' YOLO: a text file a photo, whose lines are a class and a polygon in shares of the photo's size."""

from functools import partial
from pathlib import Path

import numpy as np

from headseg_runtime.errors import AnnotationError
from headseg_runtime.support.limits import ANNOTATION_BYTES

from ..text_files import read_text
from .items import Drawing, Item, Region, box, split_of
from .label_map import LabelMap


def yolo_items(files: list[Path], root: Path, names: dict[str, str], labels: LabelMap) -> list[Item]:
    paths = [file.relative_to(root) for file in files]
    return [
        Item(path.with_suffix(".jpg").as_posix(), partial(_read, file, names, labels), split_of(path), by_stem=True)
        for file, path in zip(files, paths, strict=True)
    ]


def _read(file: Path, names: dict[str, str], labels: LabelMap) -> Drawing:
    regions = []
    for kind, *words in filter(None, map(str.split, read_text(file, ANNOTATION_BYTES, AnnotationError).splitlines())):
        # A prediction ends in its confidence.
        points = np.array(words[: len(words) // 2 * 2], np.float64).reshape(-1, 2)
        if len(points) < 2 or np.abs(points).max() > 1.5:
            raise ValueError("a line must be a class, and then x and y from 0 to 1")
        number = str(int(float(kind)))
        label = labels.name_for(number, names.get(number, number))
        if len(points) == 2:
            regions.append(Region(label, "box", box(*(points[0] - points[1] / 2), *(points[0] + points[1] / 2))))
        else:
            regions.append(Region(label, "polygon", points))
    return Drawing((1, 1), regions, in_shares=True, has_instances=True)
