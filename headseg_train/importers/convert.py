"""`headseg-train import`: recognises the format, and writes one labelme file a photo."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath

from headseg_runtime.errors import AnnotationError, HeadsegError
from headseg_runtime.labelme import writer
from headseg_runtime.labelme.document import read_json
from headseg_runtime.support.files import PHOTO_SUFFIXES, files_under, write_output
from headseg_runtime.support.parallel import Workers

from ..annotation.photo_lookup import MissingPhotoError, PhotoIndex, photo_folders_beside
from .coco import coco_items
from .cvat import cvat_items
from .items import Item, well_formed
from .label_map import LabelMap
from .label_studio import label_studio_items
from .masks import SeveralClassesError, mask_items
from .shapes import fitted_to_photo, labelme_shapes


@dataclass
class Imported:
    format: str
    written: int = 0
    without_photo: int = 0
    without_head: int = 0
    existing: int = 0
    unused_labels: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Converted:
    document: bytes | None
    has_photo: bool
    unused_labels: set[str]


def import_annotations(source: Path, out: Path, images: Path | None, labels: LabelMap, workers: Workers) -> Imported:
    format_name, items = _recognise(source, labels, images)
    masks = {file.resolve() for item in items for file in item.own_files}
    photos = [
        file
        for folder in ([images] if images else _photo_folders(source))
        for file in files_under(folder, PHOTO_SUFFIXES)
    ]
    index = PhotoIndex(photo for photo in photos if photo.resolve() not in masks)
    jobs = list(zip(items, _targets(items, index, out), strict=True))
    results = list(workers.map(partial(_convert, format_name, index, labels), jobs, "Converting"))

    # Nothing is written while the classes are in doubt.
    for result in results:
        if isinstance(result, SeveralClassesError):
            raise result
    converted = [result for result in results if isinstance(result, _Converted)]
    report = Imported(format_name, problems=[str(result) for result in results if isinstance(result, HeadsegError)])
    report.unused_labels = sorted(set().union(*(result.unused_labels for result in converted)))
    if not any(result.document for result in converted):
        found = f"; its labels are {', '.join(report.unused_labels)}" if report.unused_labels else ""
        raise AnnotationError(
            "\n".join([f"{source} has no head outlines{found}. --head names the head's labels.", *report.problems])
        )

    for (_, target), result in zip(jobs, results, strict=True):
        if isinstance(result, HeadsegError):
            continue
        if result.document is None:
            report.without_head += 1
        elif target.exists():
            report.existing += 1
        else:
            write_output(target, result.document, overwrite=False)
            report.written += 1
            report.without_photo += not result.has_photo
    return report


def _recognise(source: Path, labels: LabelMap, images: Path | None) -> tuple[str, list[Item]]:
    if source.is_dir():
        exports = [
            file for file in files_under(source, {".json", ".xml"}) if file.parent in (source, source / "annotations")
        ]
        if len(exports) == 1 and (found := _recognise_file(exports[0], labels)):
            return found
        if len(exports) > 1:
            raise AnnotationError(
                f"{source} holds {len(exports)} annotation files; name one. labelme's need no import."
            )
        with well_formed(source, "masks"):
            return "masks", mask_items(source, labels, images)
    if found := _recognise_file(source, labels):
        return found
    raise AnnotationError(f"{source} is not COCO, CVAT XML, Label Studio's JSON (not JSON-MIN), or a folder of masks")


def _recognise_file(file: Path, labels: LabelMap) -> tuple[str, list[Item]] | None:
    if file.suffix.lower() == ".xml":
        with well_formed(file, "CVAT"):
            return "CVAT", cvat_items(file)
    if file.suffix.lower() != ".json" and file.exists():
        return None
    match read_json(file):
        case {"images": _, "annotations": _} as fields:
            with well_formed(file, "COCO"):
                return "COCO", coco_items(dict(fields), labels)
        case ([{"data": _}, *_] | {"data": _}) as tasks:
            with well_formed(file, "Label Studio"):
                return "Label Studio", label_studio_items(tasks if isinstance(tasks, list) else [dict(tasks)])
        case {"shapes": _}:
            raise AnnotationError(f"{file} is a labelme file already; `build` reads it as it is")
    return None


def _photo_folders(source: Path) -> list[Path]:
    folder = (source if source.is_dir() else source.parent).resolve()
    return [folder, *photo_folders_beside(folder)]


def _targets(items: list[Item], index: PhotoIndex, out: Path) -> list[Path]:
    """Directly in `out`, whatever folders the source names."""
    targets, taken = [], set()
    for item in items:
        stem = re.sub(r'[<>:"|?*\x00-\x1f]', "_", index.stem_for(item.photo_name)).lstrip(".")[:120] or "photo"
        name, copies = stem, 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        targets.append(out / f"{name}.json")
    return targets


def _convert(format_name: str, index: PhotoIndex, labels: LabelMap, job: tuple[Item, Path]) -> _Converted:
    item, target = job
    with well_formed(item.photo_name, format_name):
        drawing = item.read()
        roles = {region.label: labels.role(region.label) for region in drawing.regions}
        unused = {label for label, role in roles.items() if role is None} | set(drawing.unused_classes)
        if not any(roles[region.label] == "head" and region.has_area for region in drawing.regions):
            return _Converted(None, False, unused)
        photo = None
        with suppress(MissingPhotoError):
            photo = index.find(item.photo_name, any_ending=bool(item.own_files))
            drawing = fitted_to_photo(drawing, photo)
        shapes = labelme_shapes(drawing.regions, labels)
    # A missing photo is named, so that a build asks for it. Masks without any photos name none.
    absent: Path | None = (
        target.with_suffix(".jpg") if item.own_files else target.parent / PureWindowsPath(item.photo_name).name
    )
    absent = absent if index or not item.own_files else None
    document = writer.document(shapes, photo=photo or absent, size=drawing.size, target=target, flags={})
    return _Converted(document, photo is not None, unused)
