"""Trains the two networks that belong to the package and not to a bundle. docs/retraining.md has the commands."""

from pathlib import Path

import typer

from headseg_runtime.bundle.refs import DEFAULT, load_bundle
from headseg_runtime.support.files import write_output
from headseg_runtime.support.parallel import Workers

from .nets.matte_task import FINE_UNIT_PIXELS
from .nets.recipes import Trainer
from .samples.extra_photos import ExtraPhotos
from .samples.portrait import UNIT_PIXELS, Portrait
from .samples.projection import Sample, load_portrait
from .samples.training_set import all_or_raise, list_annotations, load_training_set
from .settings import load_settings

app = typer.Typer(add_completion=False)


@app.command()
def matte(annotations: Path, config: Path, file: Path, steps: tuple[int, int] = (15_000, 6_500)) -> None:
    write_output(file, _trainer(annotations, config, FINE_UNIT_PIXELS).matting_network(steps), overwrite=True)


@app.command()
def clicks(annotations: Path, config: Path, file: Path, steps: int = 12_000) -> None:
    network = load_bundle(DEFAULT).network
    assert network
    write_output(file, _trainer(annotations, config, UNIT_PIXELS).click_network(network, steps), overwrite=True)


def _trainer(annotations: Path, config: Path, matte_unit_pixels: int) -> Trainer:
    settings, workers = load_settings(config), Workers()
    extra = ExtraPhotos.named_in(settings.training)
    data = load_training_set(list_annotations(annotations, workers), settings, None, workers)
    typer.echo(f"{len(data.fitted)} heads; {len(data.problems)} invalid files are left out")

    def load(sample: Sample) -> Portrait:
        has_matte = sample.source.path.stem in extra.mattes
        return load_portrait(sample, settings.labels, extra.mattes, matte_unit_pixels if has_matte else UNIT_PIXELS)

    samples = [sample for sample in data.fitted if sample.source.photo]
    return Trainer(all_or_raise(workers.map(load, samples, "Loading photos")), extra, settings.training)


if __name__ == "__main__":
    app()
