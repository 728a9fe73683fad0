"""A build's scores on its own hold-out."""

from functools import partial

from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.bundle.manifest import Scores
from headseg_runtime.support.parallel import Workers

from ..samples.projection import Sample
from ..samples.training_set import all_or_raise
from ..settings import LabelSettings


def score_holdout(bundle: Bundle, held_out: list[Sample], labels: LabelSettings, workers: Workers) -> Scores | None:
    seen = bundle.manifest.fitted_photos()
    paths = list(dict.fromkeys(sample.source.path for sample in held_out if sample.source.photo not in seen))
    if not paths:
        return None
    # Imported here, since a build without a hold-out can do without numba's start-up.
    from headseg_runtime import Segmenter

    from .scoring import Summary, score_file

    segmenter = Segmenter(bundle)
    files = all_or_raise(workers.map(partial(score_file, segmenters=[segmenter], labels=labels), paths, "Scoring"))
    scores = [score for heads in files for [score] in heads]
    summary = Summary.of(scores)
    return Scores(
        method=segmenter.choose_method(None),
        samples=len(scores),
        iou=round(summary.iou, 4),
        iou_p5=round(summary.iou_p5, 4),
        boundary_f=round(summary.boundary_f, 4),
    )
