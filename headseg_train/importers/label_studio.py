"""Label Studio's JSON export: shapes in percent, and brush masks."""

import re
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from headseg_runtime.image.photo import opened_image
from headseg_runtime.labelme.drawing import decode_base64

from .items import Drawing, Item, Region, box, checked_size, ellipse, rotated

_PERCENT = (100, 100)
_NEED_SIZE = ("brush", "magicwand", "bitmask")


def label_studio_items(tasks: list[dict[str, Any]]) -> list[Item]:
    return [Item(_photo_name(task["data"]), partial(_read, task)) for task in tasks]


def _photo_name(data: dict[str, Any]) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    photos = [text for text in texts if re.search(r"\.(jpe?g|png|webp|bmp|tiff?|hei[cf]|avif)\b", text, re.IGNORECASE)]
    return str(data.get("image") or [*photos, *texts][0])


def _read(task: dict[str, Any]) -> Drawing:
    finished = [
        entry for entry in task.get("annotations", task.get("completions", [])) if not entry.get("was_cancelled")
    ]
    if not finished:
        return Drawing((1, 1), [])
    # Of several people's work: that marked as ground truth, or else the newest.
    chosen = max(reversed(finished), key=lambda entry: (bool(entry.get("ground_truth")), entry.get("updated_at") or ""))
    # Results that were not drawn in the browser may lack the size.
    results = [result for result in chosen["result"] if "original_width" in result or _is_region(result["type"])]
    sizes = [(result.get("original_width"), result.get("original_height")) for result in results]
    size = next((checked_size(*size) for size in sizes if all(size)), None)
    # A label may be a result of its own, with its shape's id.
    labels = {
        result.get("id", number): names[0]
        for number, result in enumerate(results)
        for key, names in result["value"].items()
        if key.endswith("labels") and names
    }
    regions = [_region(labels.get(result.get("id", number), ""), result, size) for number, result in enumerate(results)]
    return Drawing(size or _PERCENT, [region for region in regions if region], in_shares=size is None)


def _is_region(kind: str) -> bool:
    return kind.endswith("labels") or kind in ("polygon", "keypoint", *_NEED_SIZE)


def _region(given: str, result: dict[str, Any], size: tuple[int, int] | None) -> Region | None:
    kind, value, label = result["type"].removesuffix("labels"), result["value"], given or result.get("from_name", "")
    if size is None and (kind in _NEED_SIZE or value.get("rotation")):
        raise ValueError(f"a {kind} result gives no size in original_width and original_height")
    size = size or _PERCENT
    to_pixels = np.array(size) / 100
    match kind:
        case "polygon":
            return Region(label, "polygon", np.array(value["points"], np.float64) * to_pixels)
        case "keypoint":
            return Region(label, "point", np.array([[value["x"], value["y"]]]) * to_pixels)
        case "rectangle":
            corners = box(value["x"], value["y"], value["x"] + value["width"], value["y"] + value["height"]) * to_pixels
            return Region(label, "box", rotated(corners, value.get("rotation", 0), corners[0]))
        case "ellipse":
            upright = ellipse(value["x"], value["y"], value["radiusX"], value["radiusY"]) * to_pixels
            return Region(label, "polygon", rotated(upright, value.get("rotation", 0), upright.mean(axis=0)))
        case "brush" | "magicwand":
            return Region(label, "mask", _brush_mask(bytes(list(value["rle"])), size))
        case "bitmask":
            return Region(label, "mask", _bitmask(value["imageDataURL"], size))
        case "" | "choices" | "textarea" | "taxonomy" | "rating" | "number" | "datetime":
            return None  # it says something of another result
    return Region(given, "point", np.empty((0, 2)), unread=f"{result['type']} result")


def _bitmask(address: str, size: tuple[int, int]) -> np.ndarray:
    with opened_image(decode_base64(address.partition(",")[2], "a bitmask"), "a bitmask") as image:
        pixels = np.asarray(image.convert("LA").resize(size, Image.Resampling.NEAREST))
    # It is painted on a clear canvas, or else white on black.
    return pixels[..., int(pixels[..., 1].min() < 128)] > 127


def _brush_mask(packed: bytes, size: tuple[int, int]) -> np.ndarray:
    """The stream packs an RGBA picture as runs, each either one value repeated or that many values."""
    position = 0

    def take(bits: int) -> int:
        nonlocal position
        first, position = position // 8, position + bits
        if position > 8 * len(packed):
            raise ValueError("a brush mask is cut off")
        return int.from_bytes(packed[first : (position + 7) // 8]) >> (-position % 8) & ((1 << bits) - 1)

    count, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    if count != 4 * size[0] * size[1]:
        raise ValueError(f"a brush mask has {count // 4} pixels, not {size[0]} x {size[1]}")
    values, filled = np.zeros(count, np.uint8), 0
    while filled < count:
        repeats = take(1)
        length = take(length_bits[take(2)]) + 1
        values[filled : filled + length] = take(value_bits) if repeats else [take(value_bits) for _ in range(length)]
        filled += length
    alpha = values[3::4].reshape(size[1], size[0])
    # A brush may paint at less than full opacity, and its edge is soft.
    return alpha > alpha.max() // 2
