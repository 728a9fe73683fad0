"""The eye locator on scattered faces, and on photos without a face that it has not seen."""

import numpy as np
from skimage import data

from headseg_runtime import Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import read_photo
from headseg_runtime.image.pyramid import Pyramid
from headseg_train.samples.extra_photos import is_skipped
from headseg_train.settings import load_settings

from .common import CELEB_SPLITS, ROOT, Example, arguments, celeb, portraits, print_table

CANVAS = np.array([1024, 768])
# The pictures without a person that scikit-image ships.
FACE_FREE = (
    "brick cell chelsea clock coffee coins grass gravel hubble_deep_field immunohistochemistry moon page retina "
    "rocket text"
)


def scatter(
    example: Example, wall: Pyramid, scale: float, tilt: float, rng: np.random.Generator
) -> tuple[Pyramid, np.ndarray]:
    """The photo anywhere on a background that keeps both eyes in view, and those eyes."""
    margin = 0.75 * scale * geometry.eye_distance(example.eyes)
    axis = scale * np.array([np.cos(np.radians(tilt)), np.sin(np.radians(tilt))])
    placed = geometry.similarity(axis, rng.uniform(margin, CANVAS - margin)) @ geometry.scaling(
        1, -example.eyes.mean(axis=0)
    )
    size, to_source = (int(CANVAS[0]), int(CANVAS[1])), np.linalg.inv(placed)
    covered = geometry.warp(np.ones(example.mask.shape, np.uint8), to_source, size, outside=0)[..., None] > 0
    behind = wall.warp(geometry.scaling(min(wall.size / CANVAS)), size)
    return Pyramid(np.where(covered, Pyramid(example.rgb).warp(to_source, size), behind)), geometry.transform(
        placed, example.eyes
    )


def main() -> None:
    options = arguments(__doc__, celeb=True)
    locator = Segmenter.load(options.bundle).bundle.locator
    assert locator
    training = load_settings(ROOT / "default-bundle.toml").training
    walls = [
        read_photo(path) for path in sorted((options.data / "backgrounds").iterdir()) if is_skipped(path, training)
    ]
    examples, rng = celeb(options.celeb, CELEB_SPLITS[options.split]), np.random.default_rng(0)

    def row(name: str, scenes: list[tuple[Pyramid, np.ndarray]]) -> list[object]:
        found = [(locator.locate(scene), eyes) for scene, eyes in scenes]
        errors = np.array([np.inf if ours is None else geometry.eye_error(ours, eyes) for ours, eyes in found])
        return [name, len(errors), f"{(errors < 0.25).mean():.1%}", f"{(errors < 0.1).mean():.1%}"]

    def scattered(scales: tuple[float, float], most_tilt: float) -> list[tuple[Pyramid, np.ndarray]]:
        return [
            scatter(example, walls[number % len(walls)], rng.uniform(*scales), rng.uniform(-most_tilt, most_tilt), rng)
            for number, example in enumerate(examples)
        ]

    # An eye distance in this set is about an eighth of the canvas.
    rows = [
        row("scale 0.4 to 1.2, tilt to 30 degrees", scattered((0.4, 1.2), 30)),
        row("eye distance 3% of the photo, tilt to 45", scattered((0.245, 0.245), 45)),
        row("eye distance 40% of the photo, tilt to 45", scattered((3.25, 3.25), 45)),
    ]
    if options.split == "benchmark":
        tests = portraits((options.data / "portraits/test").glob("*.json"))
        rows.append(row("portraits/test, as it is (model-labelled eyes)", [(Pyramid(e.rgb), e.eyes) for e in tests]))
    print_table(["faces", "photos", "eye error under 0.25", "under 0.10"], rows)
    others = [read_photo(getattr(data, name)()) for name in FACE_FREE.split()]
    for name, photos in (("skipped backgrounds", walls), ("scikit-image's pictures", others)):
        print(f"{name} taken for a face: {sum(locator.locate(photo) is not None for photo in photos)} of {len(photos)}")


if __name__ == "__main__":
    main()
