"""A bundle's accuracy with the eyes found automatically: overall, by skin tone, and by confidence."""

import numpy as np
from scipy.stats import spearmanr

from headseg_runtime import Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.lab import unit_lab
from headseg_train.evaluation.metrics import mean_interval
from headseg_train.evaluation.scoring import Summary

from .common import CELEB_SPLITS, Example, arguments, celeb, portraits, print_table


def typology_angle(example: Example) -> float:
    """Of both cheeks, in degrees; lower is darker."""
    cheeks = [(side * x, y) for side in (-1, 1) for x in np.linspace(0.4, 0.6, 8) for y in np.linspace(0.45, 0.7, 8)]
    points = geometry.transform(geometry.face_to_photo(example.eyes), np.array([cheeks]))
    lightness, _, yellow = np.median(unit_lab(geometry.sample(example.rgb, points))[0], axis=0)
    return float(np.degrees(np.arctan2(100 * lightness - 50, 255 * yellow - 128)))


def thirds(keys: np.ndarray, ious: np.ndarray) -> list[str]:
    parts = np.array_split(ious[np.argsort(keys)], 3)
    return ["{:.3f} ({:.3f} to {:.3f})".format(part.mean(), *mean_interval(part)) for part in parts]


def main() -> None:
    options = arguments(__doc__, celeb=True)
    segmenter = Segmenter.load(options.bundle)
    sets = {"CelebAMask-HQ": celeb(options.celeb, CELEB_SPLITS[options.split])}
    if options.split == "benchmark":
        sets["portraits/test"] = portraits((options.data / "portraits/test").glob("*.json"))
    overall, by_tone, by_confidence = [], [], []
    for name, examples in sets.items():
        scores = [example.score(segmenter) for example in examples]
        ious, summary = np.array([score.iou for score in scores]), Summary.of(scores)
        interval = "{:.4f} ({:.3f} to {:.3f})".format(summary.iou, *mean_interval(ious))
        overall.append([name, len(examples), interval, summary.iou_p5, summary.boundary_f, summary.failures])
        tones = np.array([typology_angle(example) for example in examples])
        by_tone.append([name, *thirds(tones, ious)])
        # SFHQ's portraits are dimly lit, which reads as dark skin, and their outlines are the noisiest.
        is_sfhq = np.array([example.path.name.startswith("sfhq") for example in examples])
        if is_sfhq.any():
            for part, chosen in (("its SFHQ portraits", is_sfhq), ("its other portraits", ~is_sfhq)):
                by_tone.append([part, *thirds(tones[chosen], ious[chosen])])

        # A failure has no confidence to judge.
        found = [index for index, score in enumerate(scores) if not score.failure]
        confidences = np.array([segmenter.segment(examples[index].rgb).confidence for index in found])
        is_bad = ious[found] < 0.9
        ranked_right = (confidences[is_bad][:, None] < confidences[~is_bad]).mean()
        means = [part.mean() for part in np.array_split(ious[found][confidences.argsort()], 3)]
        by_confidence.append([name, *means, spearmanr(confidences, ious[found]).statistic, ranked_right])
    print_table(["set", "photos", "IoU (95% interval)", "5th percentile", "boundary F", "no face found"], overall)
    print_table(["IoU by skin tone", "darkest third", "middle", "lightest"], by_tone)
    print_table(
        ["IoU by confidence", "lowest third", "middle", "highest", "Spearman", "AUC for IoU under 0.9"], by_confidence
    )


if __name__ == "__main__":
    main()
