"""The data sets, the command line and the clock of every benchmark."""

import argparse
import json
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from headseg_runtime import Segmenter
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.photo import Photo, read_photo
from headseg_runtime.labelme import writer
from headseg_runtime.labelme.heads import LabelledHead
from headseg_runtime.labelme.labels import LabelSettings
from headseg_runtime.parts import Part
from headseg_train.annotation.reader import Annotation
from headseg_train.evaluation.scoring import Score, score_head
from headseg_train.importers.items import Region
from headseg_train.importers.label_map import LabelMap
from headseg_train.importers.shapes import labelme_shapes
from headseg_train.samples.extra_photos import is_skipped
from headseg_train.settings import load_settings
from headseg_train.text_tables import markdown_table

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))
CELEB_SPLITS = {"training": range(3600), "choosing": range(3600, 4000), "benchmark": range(4000, 4400)}
# The part of each of its classes. Earrings go with the ears; necklaces and clothes are no part.
_CELEB_PARTS = np.array([0, *[Part.face] * 12, Part.hair, Part.headwear, Part.face, 0, Part.neck, 0], np.uint8)


@dataclass(frozen=True)
class Example:
    path: Path
    rgb: np.ndarray
    truth: LabelledHead

    @property
    def mask(self) -> np.ndarray:
        return self.truth.mask

    @property
    def frame(self) -> Frame:
        assert self.truth.frame
        return self.truth.frame

    @property
    def eyes(self) -> np.ndarray:
        return self.frame.eyes

    def score(self, segmenter: Segmenter, **options: Any) -> Score:
        return score_head(segmenter, Photo(self.rgb), self.truth, **options)

    def save_annotation(self, folder: Path) -> None:
        regions = [Region("head", "mask", self.mask), *(Region("eye", "point", eye[None]) for eye in self.eyes)]
        shapes, target = labelme_shapes(regions, LabelMap(LabelSettings())), folder / f"{self.path.stem}.json"
        folder.mkdir(exist_ok=True)
        size = (self.mask.shape[1], len(self.mask))
        target.write_bytes(writer.document(shapes, photo=self.path, size=size, target=target, flags={}))


def arguments(description: str | None, *, celeb: bool = False, **extra: dict[str, Any]) -> argparse.Namespace:
    """Also holds this process to one thread."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=lambda text: Path(text).resolve(), default="../shared/data")
    parser.add_argument("--bundle", default="default")
    if celeb:
        parser.add_argument("celeb", type=Path, help="the folder with train_img_all and train_label_all")
        parser.add_argument("--split", choices=["benchmark", "choosing"], default="benchmark")
    for name, options in extra.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **options)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    return parser.parse_args()


def portraits(files: Iterable[Path], labels: LabelSettings | None = None) -> list[Example]:
    examples: list[Example] = []
    for annotation in map(Annotation, sorted(files)):
        photo, [head] = annotation.decode(labels or LabelSettings())
        assert photo and annotation.photo_path
        head = replace(head, frame=annotation.frame_of(head, photo, None))
        examples.append(Example(annotation.photo_path, photo.image, head))
    return examples


def celeb(folder: Path, numbers: Iterable[int], *, neck: bool = True) -> list[Example]:
    """CelebAMask-HQ at 512 pixels, without the few photos that lack an eye."""
    examples = []
    for number in numbers:
        classes = np.asarray(Image.open(folder / f"train_label_all/{number}.png"))
        eyes = [np.argwhere(classes == eye) for eye in (4, 5)]
        if all(map(len, eyes)):
            path = folder / f"train_img_all/{number}.jpg"
            centres = np.array(sorted((pixels.mean(axis=0)[::-1] + 0.5).tolist() for pixels in eyes))
            parts = _CELEB_PARTS[classes] * (neck or _CELEB_PARTS[classes] != Part.neck)
            truth = LabelledHead(parts > 0, np.ones(parts.shape, bool), Frame.of(centres), parts)
            examples.append(Example(path, read_photo(path).image, truth))
    return examples


def backgrounds(data: Path, *, unseen: bool) -> list[Photo]:
    """Those that the default bundle's training skipped, or else those that it used."""
    training = load_settings(ROOT / "default-bundle.toml").training
    return [
        read_photo(path) for path in sorted((data / "backgrounds").iterdir()) if is_skipped(path, training) == unseen
    ]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_milliseconds(work: Callable[[Any], Any], items: Sequence[Any]) -> float:
    work(items[0])
    return 1000 * float(np.median([timed(lambda item=item: work(item))[1] for item in items]))  # type: ignore[misc]


def build(*options: object, folder: Path) -> tuple[dict[str, Any], float]:
    """What `headseg-train build --json` prints when run in `folder`, and its seconds as a whole process."""
    command = [str(SCRIPTS / "headseg-train"), "build", *map(str, options), "--json"]
    return timed(lambda: json.loads(subprocess.check_output(command, cwd=folder)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in row] for row in rows]
    print(markdown_table([list(header), *cells]), end="\n\n", flush=True)
