"""The matte on composites with known alpha, beside pymatting's closed form, from the same mask and band."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import pymatting

from headseg_runtime.image import geometry
from headseg_runtime.image.photo import Photo, read_photo
from headseg_runtime.matting.local_model import BAND_INSIDE, BAND_OUTSIDE
from headseg_runtime.matting.matte import matted
from headseg_train.evaluation.metrics import distance_to

from .common import Example, arguments, portraits, print_table, timed

FINER = 4


def with_strands(example: Example, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A real head's colours, and an alpha with drawn strands of hair above the mouth."""
    distance = geometry.eye_distance(example.eyes)
    core = distance_to(~example.mask) > 0.06 * distance
    fine = cv2.resize(core * np.uint8(255), None, fx=FINER, fy=FINER, interpolation=cv2.INTER_LINEAR)
    edge = max(cv2.findContours(core.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0] @ (
        1,
        1j,
    )
    centre = example.eyes.mean(axis=0) @ (1, 1j)
    for root in rng.choice(edge[edge.imag < centre.imag + distance], 500):
        turns = np.angle(root - centre) + rng.normal(0, 0.8) + np.arange(8) * rng.normal(0, 0.2)
        strand = root + np.r_[0, np.exp(1j * turns).cumsum()] * min(rng.exponential(0.12), 0.4) * distance / 8
        points = np.int32(FINER * np.column_stack([strand.real, strand.imag]))
        cv2.polylines(fine, [np.asarray(points)], False, (255,), int(rng.integers(1, 4)), cv2.LINE_AA)
    alpha = cv2.GaussianBlur(cv2.resize(fine, core.shape[::-1], interpolation=cv2.INTER_AREA) / 255, (0, 0), 0.5)
    weights = cv2.GaussianBlur(core.astype(float), (0, 0), 0.08 * distance)[..., None]
    spread = cv2.GaussianBlur(example.rgb * core[..., None] * 1.0, (0, 0), 0.08 * distance) / np.maximum(weights, 1e-30)
    return np.where(core[..., None], example.rgb, spread) / 255, alpha


def around(alpha: np.ndarray, distance: float) -> np.ndarray:
    """A smooth mask that takes in loose hair with the gaps in it, as labellers and the network do."""
    return cv2.GaussianBlur(alpha, (0, 0), 0.04 * distance) > 0.3


def hard_mask(photo: np.ndarray, mask: np.ndarray, eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return photo / 255, mask.astype(float)


def ours(photo: np.ndarray, mask: np.ndarray, eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cutout = matted(Photo(photo), mask, eyes) / 255
    return cutout[..., :3], cutout[..., 3]


def closed_form(photo: np.ndarray, mask: np.ndarray, eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distance = geometry.eye_distance(eyes)
    sure = [distance_to(~mask) > BAND_INSIDE * distance, distance_to(mask) > BAND_OUTSIDE * distance]
    alpha = pymatting.estimate_alpha_cf(photo / 255, np.select(sure, [1.0, 0.0], 0.5))
    return pymatting.estimate_foreground_ml(photo / 255, alpha), alpha


def composites(examples: list[Example], walls: list[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
    rng = np.random.default_rng(0)
    made: list[tuple[np.ndarray, ...]] = []
    for example, wall in zip(examples, walls, strict=False):
        colors, alpha = with_strands(example, rng)
        behind = cv2.resize(wall, alpha.shape[::-1]) / 255
        photo = 255 * (behind + alpha[..., None] * (colors - behind)) + rng.normal(0, 1.5, colors.shape)
        made.append((np.clip(photo.round(), 0, 255).astype(np.uint8), colors, alpha, example.eyes))
    return made


def main() -> None:
    options = arguments(__doc__)
    examples = portraits(sorted((options.data / "portraits/test").glob("*.json"))[::4])
    walls = [read_photo(path).image for path in sorted((options.data / "backgrounds").iterdir())[::5]]
    methods: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
        "hard mask": hard_mask,
        "headseg": ours,
        "pymatting": closed_form,
    }
    results = defaultdict(list)
    for photo, colors, alpha, eyes in composites(examples, walls):
        distance = geometry.eye_distance(eyes)
        mask = around(alpha, distance)
        band = (distance_to(~mask) <= BAND_INSIDE * distance) & (distance_to(mask) <= BAND_OUTSIDE * distance)
        for name, method in methods.items():
            (found_colors, found), seconds = timed(partial(method, photo, mask, eyes))
            fringe = (found[..., None] * np.abs(found_colors - colors))[(alpha > 0.05) & (alpha < 0.95)].mean()
            results[name].append(
                (np.abs(found - alpha)[band].mean(), ((found - alpha)[band] ** 2).mean() ** 0.5, fringe, seconds)
            )
    rows = [
        [name, *np.mean(runs, axis=0)[:3], f"{1000 * np.median(runs, axis=0)[3]:.0f}"] for name, runs in results.items()
    ]
    print_table(["matte", "mean alpha error", "RMS alpha error", "fringe", "ms"], rows)


if __name__ == "__main__":
    main()
