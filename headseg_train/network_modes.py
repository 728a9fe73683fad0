"""What `build --network` does about the networks."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.bundle.manifest import NetworkEntry
from headseg_runtime.detect.detector import EyeLocator
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.support.parallel import Workers

from .choices import NetworkMode
from .errors import AnnotationError, SettingsError
from .fitting import adapt
from .fitting.convention import other_convention
from .samples.extra_photos import ExtraPhotos
from .samples.projection import Sample, load_portrait
from .samples.training_set import TrainingSet, all_or_raise
from .settings import LabelSettings, Settings


@dataclass(frozen=True)
class Networks:
    head: HeadNetwork | None
    entry: NetworkEntry | None
    locator: EyeLocator | None


def choose_mode(mode: NetworkMode | None, base: Bundle | None) -> NetworkMode:
    """Fails before any file is read if the mode cannot run."""
    has_network = base is not None and base.network is not None
    if mode is None:
        return NetworkMode.adapt if has_network else NetworkMode.none
    if mode.starts_from_base and not has_network:
        raise SettingsError(f"--network {mode} needs a --base that has a network")
    if mode.trains and not all(map(find_spec, ("torch", "onnx"))):
        raise SettingsError(f"--network {mode} needs the `torch` extra: pip install 'headseg[torch]'")
    return mode


def inherit_crop(settings: Settings, mode: NetworkMode, base: Bundle | None) -> Settings:
    """A network that is not trained further must see crops like those it learnt from."""
    if base is None or not mode.starts_from_base:
        return settings
    learnt = base.manifest.settings.network
    crop = learnt.model_copy(update=settings.network.model_dump(exclude_unset=True))
    if crop.model_dump() != learnt.model_dump() and not mode.trains:
        raise SettingsError(f"[network] differs from the base's ({learnt}); that needs --network finetune or scratch")
    return settings.model_copy(update={"network": crop})


def make_networks(
    mode: NetworkMode,
    base: Bundle | None,
    data: TrainingSet,
    prior: PriorImage,
    extra: ExtraPhotos,
    settings: Settings,
    workers: Workers,
) -> Networks:
    locator = base.locator if base else None
    if mode is NetworkMode.none:
        return Networks(None, None, locator)
    head = base.network if base and mode.starts_from_base else None
    with_photos = [sample for sample in data.fitted if sample.source.photo]
    if mode.trains:
        from .nets.recipes import Trainer

        if not with_photos:
            raise AnnotationError(f"--network {mode} needs photos, and none of the annotations has one")
        load = partial(load_portrait, labels=settings.labels)
        trainer = Trainer(all_or_raise(workers.map(load, with_photos, "Loading photos")), extra, settings.training)
        head = trainer.head_network(prior, settings.network, head)
        outcome = f"{'fine-tuned' if mode.starts_from_base else 'trained'} on {len(with_photos)} photos"
        if mode is NetworkMode.scratch and extra.faces and extra.backgrounds:
            locator = trainer.eye_locator()
            outcome += f"; the eye locator on those and {len(extra.faces)} face crops"
    elif mode is NetworkMode.adapt:
        assert head is not None
        head, outcome = _adapt(head, with_photos, data, prior, settings, workers)
    else:
        outcome = "kept the base's network"
    return Networks(head, NetworkEntry.model_validate({"mode": mode.value, "outcome": outcome}), locator)


def _adapt(
    base: HeadNetwork, samples: list[Sample], data: TrainingSet, prior: PriorImage, settings: Settings, workers: Workers
) -> tuple[HeadNetwork, str]:
    if len(samples) >= adapt.FEWEST_PHOTOS:
        samples = samples[: adapt.MOST_PHOTOS]
        draw = partial(_draw_pixels, labels=settings.labels, base=base, prior=prior, photos=len(samples))
        pixels = all_or_raise(workers.map(draw, samples, "Adapting the network"))
        return adapt.adapt(pixels, base, prior)
    if difference := other_convention(data.labels, settings.polar, base.prior):
        raise AnnotationError(
            f"these outlines follow another convention than the base's network ({difference}), and "
            f"{len(samples)} photos are too few to teach it. Choose one:\n"
            f"  add photos to at least {adapt.FEWEST_PHOTOS} of the annotations\n"
            "  --network keep   keep the network as it is; only the color method follows the outlines\n"
            "  --network none   build the paper's model alone"
        )
    return base, f"kept the base's last layer ({len(samples)} photos; refitting needs {adapt.FEWEST_PHOTOS})"


def _draw_pixels(
    sample: Sample, labels: LabelSettings, base: HeadNetwork, prior: PriorImage, photos: int
) -> adapt.Pixels:
    return adapt.draw_pixels(load_portrait(sample, labels), base, prior, photos)
