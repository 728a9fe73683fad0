"""Trains the package's matting network: `python -m headseg_train.matting ANNOTATIONS CONFIG FILE.onnx`."""

from functools import partial
from pathlib import Path

import typer

from headseg_runtime.support.files import write_output
from headseg_runtime.support.parallel import Workers

from .nets.matte_task import FINE_UNIT_PIXELS
from .nets.recipes import Trainer
from .samples.extra_photos import ExtraPhotos
from .samples.portrait import UNIT_PIXELS, Portrait
from .samples.projection import Sample, load_portrait
from .samples.training_set import all_or_raise, list_annotations, load_training_set
from .settings import LabelSettings, load_settings


def main(annotations: Path, config: Path, file: Path) -> None:
    settings, workers = load_settings(config), Workers()
    extra = ExtraPhotos.named_in(settings.training)
    data = load_training_set(list_annotations(annotations, workers), settings, None, workers)
    samples = [sample for sample in data.fitted if sample.source.photo]
    portraits = all_or_raise(workers.map(partial(_load, settings.labels, extra), samples, "Loading photos"))
    write_output(file, Trainer(portraits, extra, settings.training).matting_network(), overwrite=True)
    typer.echo(f"Wrote {file}, trained on {len(portraits)} photos; {len(data.problems)} invalid files were left out")


def _load(labels: LabelSettings, extra: ExtraPhotos, sample: Sample) -> Portrait:
    has_matte = sample.source.path.stem in extra.mattes
    return load_portrait(sample, labels, extra.mattes, FINE_UNIT_PIXELS if has_matte else UNIT_PIXELS)


if __name__ == "__main__":
    typer.run(main)
