"""CVAT for images 1.1."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from headseg_runtime.errors import AnnotationError
from headseg_runtime.support.files import read_limited
from headseg_runtime.support.limits import ANNOTATION_BYTES

from .items import Drawing, Item, Region, box, checked_size, ellipse, from_runs, rotated


def cvat_items(path: Path) -> list[Item]:
    try:
        root = ElementTree.fromstring(read_limited(path, ANNOTATION_BYTES, AnnotationError))
    except (ElementTree.ParseError, LookupError) as error:
        raise AnnotationError(f"{path}: not valid XML: {error}") from error
    images = root.findall("image")
    if root.tag != "annotations" or not images:
        raise AnnotationError(f"{path}: not a CVAT file of images; export it as 'CVAT for images 1.1'")
    # A project keeps each subset's photos in a folder of that name.
    subsets = [image.get("subset", "") for image in images]
    return [
        Item(
            f"{subset}/{image.attrib['name']}".lstrip("/"), partial(_read, image), "" if subset == "default" else subset
        )
        for image, subset in zip(images, subsets, strict=True)
    ]


def is_cvat(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<annotations" in file.read(1000).replace(b"\0", b"")


def _read(image: ElementTree.Element) -> Drawing:
    size = checked_size(image.attrib["width"], image.attrib["height"])
    shapes = sorted(image, key=lambda shape: int(shape.get("z_order", 0)))
    return Drawing(size, [region for shape in shapes for region in _regions(shape, size)])


def _regions(shape: ElementTree.Element, size: tuple[int, int]) -> list[Region]:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    def points() -> np.ndarray:
        return np.array([pair.split(",") for pair in shape.attrib["points"].split(";")], np.float64)

    # CVAT's group 0 is no group.
    label, group = shape.get("label", ""), int(shape.get("group_id", 0)) or None
    if shape.get("outside") == "1":
        return []
    match shape.tag:
        case "polygon":
            return [Region(label, "polygon", points(), group)]
        case "points":
            return [Region(label, "point", point[None], group) for point in points()]
        case "skeleton":
            return [region for joint in shape for region in _regions(joint, size)]
        case "box" | "ellipse":
            is_box = shape.tag == "box"
            upright = box(*numbers("xtl", "ytl", "xbr", "ybr")) if is_box else ellipse(*numbers("cx", "cy", "rx", "ry"))
            turned = rotated(upright, float(shape.get("rotation", 0)), upright.mean(axis=0))
            return [Region(label, "box" if is_box else "polygon", turned, group)]
        case "mask":
            width, height = checked_size(*numbers("width", "height"))
            left, top = map(int, numbers("left", "top"))
            canvas = Image.new("1", size)
            runs = [int(run) for run in shape.attrib["rle"].split(",")]
            canvas.paste(Image.fromarray(from_runs(runs, height, width)), (left, top))
            return [Region(label, "mask", np.asarray(canvas) != 0, group)]
        case "tag" | "attribute":
            return []
    return [Region(label, "point", np.empty((0, 2)), unread=shape.tag)]
