"""Ultralytics' YOLO: a text file a photo, whose lines are a class and a polygon in shares of the photo's size."""

import re
from functools import cache, partial
from pathlib import Path

import numpy as np

from headseg_runtime.errors import AnnotationError
from headseg_runtime.support.files import PHOTO_SUFFIXES, files_under
from headseg_runtime.support.limits import ANNOTATION_BYTES, MEGABYTE

from ..text_files import read_text
from .class_names import class_names, places_up_to
from .items import Drawing, Item, Region, box, split_of
from .label_map import LabelMap

_LABEL_FOLDERS = {"labels", "obj_train_data"}
# A class, and at least the four numbers of a box.
_LABEL_START = re.compile(r"\s*\d+(\.0*)?([ \t]+-?[\d.][-+\d.e]*){4}")


def label_files(root: Path) -> list[Path]:
    """Those in a folder such as `labels`. Without one, as when they lie beside their photos, their content tells."""
    texts = [
        file
        for file in files_under(root, {".txt"})
        if file.name != "classes.txt" and not file.name.endswith("_names.txt")
    ]
    if in_folders := [file for file in texts if _LABEL_FOLDERS & {root.name, *file.relative_to(root).parts[:-1]}]:
        return in_folders
    evident = set(filter(_starts_like_labels, texts))
    folders = {file.parent for file in evident}
    # A photo's empty or broken file counts too, so that the summary has it.
    of_photos = {photo.with_suffix("") for photo in files_under(root, PHOTO_SUFFIXES) if photo.parent in folders}
    return [file for file in texts if file in evident or file.with_suffix("") in of_photos]


def _starts_like_labels(file: Path) -> bool:
    try:
        return bool(_LABEL_START.match(read_text(file, ANNOTATION_BYTES, AnnotationError)))
    except AnnotationError:
        return False


def yolo_items(files: list[Path], root: Path, labels: LabelMap) -> list[Item]:
    names = cache(lambda folder: class_names(folder.resolve(), root.resolve().parent))
    is_pose = cache(lambda folder: _is_pose_set(folder.resolve(), root.resolve().parent))
    items = []
    for file in files:
        path, read = (
            file.relative_to(root),
            partial(_read, file, names(file.parent), labels, is_pose=is_pose(file.parent)),
        )
        items.append(Item(path.with_suffix(".jpg").as_posix(), read, split_of(path), by_stem=True))
    return items


def _is_pose_set(folder: Path, top: Path) -> bool:
    """Its lines are a box and keypoints, which only the nearest YAML file tells from a polygon."""
    for place in places_up_to(folder, top):
        files = [file for file in place.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml")]
        texts = [read_text(file, MEGABYTE, AnnotationError) for file in files]
        if of_sets := [text for text in texts if re.search(r"\bnames\b", text)]:
            return all(re.search(r"^kpt_shape\s*:", text, re.MULTILINE) for text in of_sets)
    return False


def _read(file: Path, names: dict[str, str], labels: LabelMap, *, is_pose: bool) -> Drawing:
    regions = []
    for kind, *words in filter(None, map(str.split, read_text(file, ANNOTATION_BYTES, AnnotationError).splitlines())):
        # A prediction ends in its confidence.
        points = np.array(words[: 4 if is_pose else len(words) // 2 * 2], np.float64).reshape(-1, 2)
        if len(points) < 2 or np.abs(points).max() > 1.5:
            raise ValueError("a line must be a class, and then x and y from 0 to 1")
        number = str(int(float(kind)))
        label = labels.name_for(number, names.get(number, number))
        if len(points) == 2:
            regions.append(Region(label, "box", box(*(points[0] - points[1] / 2), *(points[0] + points[1] / 2))))
        else:
            regions.append(Region(label, "polygon", points))
    return Drawing((1, 1), regions, in_shares=True, has_instances=True)
