"""What `build --network` does about the networks."""

from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec

from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.errors import AnnotationError, SettingsError
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.support.parallel import Workers

from .choices import NetworkMode
from .evaluation.comparison import Judge, Trial
from .fitting import convention
from .fitting.last_layer import with_head_refitted, with_parts_refitted
from .fitting.pixels import MOST_PHOTOS, Pixels, draw_pixels
from .provenance import Comparison, CurvePoint, NetworkEntry, Provenance
from .samples import validation
from .samples.extra_photos import ExtraPhotos
from .samples.portrait import Portrait
from .samples.projection import Sample, load_portrait
from .samples.reminders import with_reminders
from .samples.training_set import TrainingSet, all_or_raise
from .samples.unlabelled import blank_portraits
from .settings import Settings

_FEWEST_TO_ADAPT = 8


@dataclass(frozen=True)
class _Outcome:
    bundle: Bundle
    sentences: list[str]
    comparisons: tuple[Comparison, ...] = ()
    curve: tuple[CurvePoint, ...] = ()


def require_torch(what: str) -> None:
    if not find_spec("torch"):
        raise SettingsError(f"{what} needs the `torch` extra: pip install 'headseg[torch]'")


def choose_mode(mode: NetworkMode | None, base: Bundle | None, settings: Settings) -> NetworkMode:
    """Fails before any file is read if the mode cannot run."""
    has_network = base is not None and base.network is not None
    mode = mode or (NetworkMode.adapt if has_network else NetworkMode.none)
    if mode.starts_from_base and not has_network:
        raise SettingsError(f"--network {mode} needs a --base that has a network")
    if mode.trains:
        require_torch(f"--network {mode}")
    if settings.training.detector and not (mode.trains and settings.training.backgrounds):
        raise SettingsError("training.detector needs training.backgrounds, and --network finetune or scratch")
    return mode


def inherit_crop(settings: Settings, mode: NetworkMode, base: Bundle | None) -> Settings:
    """A network that is not trained further must see crops like those it learnt from."""
    if base is None or not mode.starts_from_base:
        return settings
    learnt = base.settings.network
    crop = learnt.model_copy(update=settings.network.model_dump(exclude_unset=True))
    if (crop.pixels, crop.span) != (learnt.pixels, learnt.span) and not mode.trains:
        raise SettingsError(f"[network] differs from the base's ({learnt}); that needs --network finetune or scratch")
    return settings.model_copy(update={"network": crop})


@dataclass(frozen=True)
class NetworkMaker:
    mode: NetworkMode
    base: Bundle | None
    data: TrainingSet
    extra: ExtraPhotos
    settings: Settings
    workers: Workers

    def add_to(self, bundle: Bundle) -> tuple[Bundle, NetworkEntry | None]:
        """`bundle` has the new prior and shape model, and no networks yet."""
        base, mode = self.base, self.mode
        start = replace(bundle, detector=base.detector if base else None)
        if mode is NetworkMode.none:
            return start, None
        if base and base.network and mode.starts_from_base:
            start = replace(start, network=replace(base.network, settings=self.settings.network))
        if mode is NetworkMode.keep:
            outcome = _Outcome(start, ["kept the base's network"])
        else:
            outcome = self._trained(start) if mode.trains else self._adapted(start)
        comparisons = outcome.comparisons
        if comparisons and self.data.held_out:
            scored = self._judge.scores([Trial([outcome.bundle], self.data.held_out, self.data.fitted)], "hold-out")
            comparisons += (scored.comparison(),) if scored.are_unseen else ()
        fields = {"outcome": "; ".join(outcome.sentences), "comparisons": comparisons, "curve": outcome.curve}
        return outcome.bundle, NetworkEntry.model_validate({"mode": mode.value, **fields})

    @property
    def _judge(self) -> Judge:
        assert self.base
        return Judge(self.base, self.settings.labels, self.workers)

    def _samples(self) -> list[Sample]:
        """Those with photos. The ones that would best show a gain come last."""
        seen = Provenance.of(self.base).fitted_photos() if self.base else set()
        return validation.most_telling_last([sample for sample in self.data.fitted if sample.source.photo], seen)

    def _portraits(self, samples: list[Sample]) -> list[Portrait]:
        load = partial(load_portrait, labels=self.settings.labels, mattes=self.extra.mattes)
        return all_or_raise(self.workers.map(load, samples, "Loading photos"))

    def _pixels(self, portraits: list[Portrait], network: HeadNetwork) -> list[Pixels]:
        draw = partial(draw_pixels, network=network, photos=max(len(portraits), _FEWEST_TO_ADAPT))
        return all_or_raise(Workers(self.workers.jobs).map(draw, portraits, "Looking at the photos"))

    def _pixels_to_refit(
        self, portraits: list[Portrait], network: HeadNetwork, bundle: Bundle, drawn: list[Pixels] | None = None
    ) -> list[Pixels]:
        """Drawn with the bundle's own prior, if the outlines are too far off for a short training's small steps."""
        if not convention.disagreement(drawn or self._pixels(portraits, network), network):
            return []
        return self._pixels(portraits, replace(network, prior=bundle.polar.prior_image))

    def _trained(self, start: Bundle) -> _Outcome:
        samples = self._samples()
        if not samples:
            raise AnnotationError(f"--network {self.mode} needs photos, and none of the annotations has one")
        count = validation.count_to_learn(samples)
        trained = self._train(start, self._portraits(samples), count)
        if not self.base:
            return trained
        # A single photo cannot be spared, so it is scored as one that was seen.
        trial = Trial([trained.bundle], samples[count:] or samples, samples[:count])
        comparison = self._judge.scores([trial], "validation").comparison()
        is_base_intact = start.network and self.base.settings.network == self.settings.network
        if is_base_intact and comparison.unseen and comparison.verdict == "worse":
            advice = "look for wrong outlines with `headseg-train check`, or add photos"
            return _Outcome(start, [_no_help("fine-tuning", comparison), advice], curve=trained.curve)
        return replace(trained, comparisons=(comparison,))

    def _train(self, start: Bundle, portraits: list[Portrait], count: int) -> _Outcome:
        """Learns from the first `count` portraits, and validates on the rest."""
        from .adapting.detector_lesson import DetectorLesson
        from .nets.recipes import Trainer

        network, detector, training = start.network, start.detector, self.settings.training
        learnt, spared, is_new = portraits[:count], portraits[count:], network is None
        pixels: list[Pixels] = []
        if network:
            learnt = with_reminders(learnt, network, self.workers)
            # Training teaches the row for head to leave parts out, so no rule does.
            network = replace(network, without=frozenset())
            if pixels := self._pixels_to_refit(learnt[-MOST_PHOTOS:], network, start):
                layer = with_head_refitted(pixels, network)
                network = replace(network, last_layer=layer, prior=start.polar.prior_image)
        more = self.extra.unlabelled
        blank = blank_portraits(more, detector, Workers(self.workers.jobs)) if more else []
        trainer = Trainer([*learnt, *spared], self.extra, training, spared=len(spared), unlabelled=blank)
        # A network keeps the prior that its last layer was fitted with.
        prior = network.prior if network else start.polar.prior_image
        trained, curve = trainer.head_network(prior, self.settings.network, network)
        verb = "trained" if is_new else "fine-tuned"
        sentences = [f"{verb} on {count} head{'s' * (count != 1)}" + f", and validated on {len(spared)}" * bool(spared)]
        sentences += [f"a guide labelled {len(blank)} of {len(more)} more photos"] * bool(more)
        if trained is network:
            kept = "only refitted the last layer" if pixels else "kept the base's weights"
            sentences = [f"{kept}, since no step of fine-tuning validated better"]
            if start.network and not pixels:
                trained = start.network  # with its rule for the parts that it leaves out
        if training.detector or (is_new and self.extra.faces and self.extra.backgrounds):
            # Photos that the base is compared on must be new to the detector too.
            teaching = replace(trainer, portraits=learnt, spared=0) if self.base else trainer
            detector = teaching.detector(None if is_new else detector)
            crops = len(self.extra.faces)
            sentences.append(f"{verb} the detector" + f", with {crops} more face crops" * bool(crops))
        elif not is_new and (lesson := DetectorLesson.if_needed(detector, learnt)):
            detector = lesson.taught(learnt, training.seed, self.workers)
            sentences.append("adapted the detector, which was unsure of these faces")
        return _Outcome(replace(start, network=trained, detector=detector), sentences, curve=curve)

    def _adapted(self, start: Bundle) -> _Outcome:
        given, samples = start.network, self._samples()[-MOST_PHOTOS:]
        assert given
        portraits = self._portraits(samples)
        pixels = self._pixels(portraits, given)
        network = replace(given, without=convention.parts_left_out(pixels, given))
        left_out = " and ".join(sorted(part.name for part in network.without))
        notes = [f"leaves out the {left_out}"] * bool(left_out)
        if len(in_parts := [photo for photo in pixels if photo.parts.any()]) >= _FEWEST_TO_ADAPT:
            layer, note = with_parts_refitted(in_parts, network)
            network, notes = replace(network, last_layer=layer), [*notes, note]
        is_changed = network.without != given.without or network.last_layer is not given.last_layer
        start = replace(start, network=network)

        if (photos := len({sample.source.photo for sample in samples})) < _FEWEST_TO_ADAPT:
            self._refuse_another_convention(given, network, pixels)
            sentences = [f"kept the base's weights ({photos} photos; adapting needs {_FEWEST_TO_ADAPT})", *notes]
            if not is_changed:
                return _Outcome(start, sentences)
            return _Outcome(
                start, sentences, (self._judge.scores([Trial([start], samples)], "your photos").comparison(),)
            )

        from .adapting.trials import Photos, adapt

        seed, to_refit = self.settings.training.seed, self._pixels_to_refit(portraits, network, start, pixels)
        forms = Photos(samples, portraits, to_refit or pixels)
        adapted = adapt(start, forms, self._judge, seed, self.workers, refits=bool(to_refit))
        if adapted.bundle is start:
            sentences = [*notes, _no_help("adapting", adapted.trials), "try more photos, or --network finetune"]
            return _Outcome(start, sentences, (adapted.against_base,) * is_changed)
        also = " and the detector" * (adapted.bundle.detector is not start.detector)
        return _Outcome(
            adapted.bundle, [f"adapted the network{also} to {photos} photos", *notes], (adapted.against_base,)
        )

    def _refuse_another_convention(self, given: HeadNetwork, network: HeadNetwork, pixels: list[Pixels]) -> None:
        assert self.base
        difference = convention.disagreement(pixels, network)
        without_photos = sum(not (sample.source.photo or sample.source.is_starter) for sample in self.data.fitted)
        if without_photos > len(pixels) and network.without == given.without and not difference:
            # A prior that was fitted before some parts were left out says nothing of them.
            usual = self.base.polar.prior_image if given.without else given.prior
            difference = convention.other_convention(self.data.labels, self.settings.polar, usual)
        if difference:
            raise AnnotationError(
                f"these outlines follow another convention than the base's network ({difference}), and "
                f"{len(pixels)} photos are too few to teach it. Choose one:\n"
                f"  add photos to at least {_FEWEST_TO_ADAPT} of the annotations\n"
                "  --network keep   keep the network as it is; only the color method follows the outlines\n"
                "  --network none   build the paper's model alone"
            )


def _no_help(training: str, comparison: Comparison) -> str:
    effects = {"worse": "did harm", "better, but not on the worst photos": "made the worst photos worse"}
    effect = effects.get(comparison.verdict, "gained no more than noise")
    return f"kept the base's weights, since {training} {effect} ({comparison.figures_in_words()})"
