"""Table I of Sanderson and Paliwal, with its criteria as measurements."""

import numpy as np

from headseg_runtime import NoFaceError, extract_face
from headseg_runtime.image import geometry
from headseg_runtime.labelme.labels import LabelSettings

from .common import Example, arguments, median_milliseconds, portraits, print_table

# Where a set has no face outline: its top, its bottom and half its width, in eye distances.
_USUAL_FACE = (-1.15, 1.9, 1.15)


def measure(example: Example, face: np.ndarray, method: str) -> tuple[float, float, float, float, float]:
    """The shares kept of hair, clothes and face; clothes kept over the face's area; the share outside the head."""
    try:
        mask = extract_face(example.rgb, method)
    except NoFaceError:
        mask = np.zeros_like(face)
    rows = np.arange(len(face))[:, None]
    hair = example.mask & ~face & (rows < example.eyes[:, 1].mean())
    clothes = ~example.mask & (rows > np.flatnonzero(face.any(axis=1))[-1])
    hair_kept, clothes_kept, recall = ((mask & part).sum() / max(part.sum(), 1) for part in (hair, clothes, face))
    return (
        hair_kept,
        clothes_kept,
        recall,
        (mask & clothes).sum() / face.sum(),
        (mask & ~example.mask).sum() / max(mask.sum(), 1),
    )


def usual_face(example: Example) -> np.ndarray:
    top, bottom, half_width = _USUAL_FACE
    points = np.stack(np.meshgrid(*(np.arange(side) + 0.5 for side in example.mask.shape[::-1])), axis=-1)
    x, y = geometry.transform(np.linalg.inv(example.frame.to_photo), points).transpose(2, 0, 1)
    return np.abs(x / half_width) ** 3 + np.abs((2 * y - top - bottom) / (bottom - top)) ** 3 < 1


def has_plain_blue_background(example: Example) -> bool:
    behind = example.rgb[: int(example.eyes[:, 1].mean())][~example.mask[: int(example.eyes[:, 1].mean())]].astype(
        float
    )
    return bool(np.mean(behind[:, 2] > behind[:, 0] + 40) > 0.97)


def main() -> None:
    options = arguments(__doc__)
    # The thresholds were chosen on the first, third and so on.
    reported = sorted((options.data / "studio").glob("*.json"))[1::2]
    heads = portraits(reported, LabelSettings(ignore=("face",)))
    faces = [example.mask for example in portraits(reported, LabelSettings(ignore=("head",)))]
    blue = list(filter(has_plain_blue_background, portraits(options.data.glob("portraits/*/congress-p-*.json"))))
    rows = []
    for name, examples, outlines in (("studio", heads, faces), ("congress-p", blue, list(map(usual_face, blue)))):
        for method in ("gauss-remove", "ext-wark"):
            hair, clothes, recall, stray, outside = np.transpose(
                [measure(*pair, method) for pair in zip(examples, outlines, strict=True)]
            )
            criteria = [hair < 0.05, stray < 0.01, recall > 0.95, (recall < 0.5) | ((hair > 0.9) & (clothes > 0.9))]
            rows.append(
                [
                    f"{name} ({len(examples)})",
                    method,
                    *(f"{met.mean():.0%}" for met in criteria),
                    recall.mean(),
                    f"{outside.mean():.1%}",
                ]
            )
    print_table(["set", "method", "hair", "clothes", "face", "failure", "face recall", "outside the head"], rows)
    milliseconds = median_milliseconds(extract_face, [example.rgb for example in heads])
    print(f"gauss-remove: {milliseconds:.1f} ms on a 450 px photo")


if __name__ == "__main__":
    main()
