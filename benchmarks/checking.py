"""How many spoiled annotations `headseg-train check` names, with 5% of a set spoiled, over ten draws."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from headseg_runtime import Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.labelme.labels import LabelSettings
from headseg_runtime.support.parallel import Workers
from headseg_train.evaluation.checking import check_annotations

from .common import Example, arguments, portraits, print_table

KINDS = ("shifted by 0.2 to 0.5 eye distances", "another photo's outline", "face only")


def spoil(example: Example, kind: str, other: Example, rng: np.random.Generator) -> Example:
    """The eyes stay where they are. Another outline is moved onto them, or it would be too easy to notice."""
    size, to_photo = (example.mask.shape[1], len(example.mask)), example.frame.to_photo
    if kind == KINDS[0]:
        shift = rng.uniform(0.2, 0.5) * example.frame.unit * np.exp(1j * rng.uniform(0, 2 * np.pi))
        mask = geometry.warp(example.mask.view(np.uint8), geometry.scaling(1, (shift.real, shift.imag)), size)
    elif kind == KINDS[1]:
        mask = geometry.warp(other.mask.view(np.uint8), other.frame.to_photo @ np.linalg.inv(to_photo), size)
    else:
        oval = geometry.transform(to_photo, np.array(cv2.ellipse2Poly((0, 40), (110, 150), 0, 0, 360, 10)) / 100)
        mask = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [oval.astype(np.int32)], (1,))
    return replace(example, truth=replace(example.truth, mask=mask > 0))


def main() -> None:
    options = arguments(__doc__, annotations={"type": Path, "help": "by default portraits/test"})
    examples = portraits((options.annotations or options.data / "portraits/test").glob("*.json"))
    segmenter = Segmenter.load(options.bundle)
    named: dict[str, list[bool]] = defaultdict(list)
    for draw in range(10):
        rng = np.random.default_rng(draw)
        chosen = rng.choice(len(examples), round(0.05 * len(examples)), replace=False)
        kinds = {int(index): KINDS[(draw + number) % 3] for number, index in enumerate(chosen)}
        with tempfile.TemporaryDirectory() as temporary:
            for index, example in enumerate(examples):
                other = examples[(index + int(rng.integers(1, len(examples)))) % len(examples)]
                (spoil(example, kinds[index], other, rng) if index in kinds else example).save_annotation(
                    Path(temporary)
                )
            findings = check_annotations(Path(temporary), segmenter, LabelSettings(), Workers()).findings
        files = {Path(finding.file).stem for finding in findings}
        for index, example in enumerate(examples):
            for group in (kinds[index], "all spoiled") if index in kinds else ("not spoiled",):
                named[group].append(example.path.stem in files)
    groups = (*KINDS, "all spoiled", "not spoiled")
    print_table(
        ["files", "count", "named"], [[group, len(named[group]), f"{np.mean(named[group]):.1%}"] for group in groups]
    )


if __name__ == "__main__":
    main()
