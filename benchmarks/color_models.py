"""Figure 2 of Schneider et al.: seven colour models, fitted on the trimap of each of 40 portraits."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from headseg_runtime import Segmenter, polar
from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.color.mixture import Mixture, monomials
from headseg_runtime.image import geometry
from headseg_runtime.image.lab import unit_lab
from headseg_train.metrics import mean_interval

from .common import Example, arguments, portraits, print_table

MODELS = [(kind, space) for kind in ("GMM", "kNN", "SVM") for space in ("RGB", "Lab")] + [("SVM", "RGB+Lab")]
TRAINING_PIXELS = 1000
# Every third polar cell each way, which keeps the SVMs to minutes.
THINNED = np.s_[::3, ::3]


def classify(kind: str, head: np.ndarray, background: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    if kind == "GMM":
        head_density, background_density = (
            Mixture.fit(part, 5).log_density(monomials(pixels)) for part in (head, background)
        )
        return head_density > background_density
    model = KNeighborsClassifier(5) if kind == "kNN" else SVC()
    return model.fit(np.vstack([head, background]), np.repeat([True, False], [len(head), len(background)])).predict(
        pixels
    )


def errors_of(example: Example, bundle: Bundle, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Each model's share of misclassified polar cells, before and after an opening and a closing."""
    grid = polar.photo_grid(example.frame, bundle.settings.polar)[THINNED]
    known = geometry.is_inside(grid, (example.mask.shape[1], len(example.mask)))
    truth, rgb = geometry.nearest(example.mask.view(np.uint8), grid)[known] > 0, geometry.sample(example.rgb, grid)
    spaces = {"RGB": rgb[known] / 255, "Lab": unit_lab(rgb)[known]}
    spaces["RGB+Lab"] = np.hstack(list(spaces.values()))
    prior, trimap = bundle.polar.prior[THINNED][known], bundle.polar.trimap[THINNED][known]
    # A tight crop may show none of the certain background.
    regions = (trimap == polar.HEAD, (trimap == polar.BACKGROUND) | (prior <= np.percentile(prior, 2)))
    head, background = (rng.choice(np.flatnonzero(region), TRAINING_PIXELS) for region in regions)
    errors = []
    for kind, space in MODELS:
        labels = np.zeros(known.shape, np.uint8)
        labels[known] = classify(kind, spaces[space][head], spaces[space][background], spaces[space])
        refined: np.ndarray = np.vstack([labels] * 3)
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
            refined = cv2.morphologyEx(refined, operation, np.ones((3, 3), np.uint8))
        errors.append(((labels[known] != truth).mean(), (refined[len(labels) : -len(labels)][known] != truth).mean()))
    return errors


def main() -> None:
    options = arguments(__doc__, plot={"type": Path, "default": Path("docs/color-models.png")})
    bundle, rng = Segmenter.load(options.bundle).bundle, np.random.default_rng(0)
    files = sorted((options.data / "portraits/test").glob("*.json"))
    examples = portraits(files[index] for index in rng.choice(len(files), 40, replace=False))
    errors = np.array([errors_of(example, bundle, rng) for example in examples])
    names = [f"{kind} {space}" for kind, space in MODELS]

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for stage, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        axes.boxplot(errors[..., stage], tick_labels=[name.replace(" ", "\n") for name in names], showmeans=True)
        axes.set_title(("As classified", "After morphological refinement")[stage])
        axes.set_ylabel("" if stage else "share of pixels misclassified")
    figure.savefig(options.plot, dpi=100)

    against_lab = errors[..., 0] - errors[:, [names.index("GMM Lab")], 0]
    intervals = ["{:+.3f} to {:+.3f}".format(*mean_interval(column)) for column in against_lab.T]
    rows = [
        [name, *means, interval] for name, means, interval in zip(names, errors.mean(axis=0), intervals, strict=True)
    ]
    print_table(["model", "error", "refined", "error less GMM Lab's (95% interval)"], rows)


if __name__ == "__main__":
    main()
