"""The trainer's pipeline: annotations, samples, models, bundle, store."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.bundle.names import LATEST
from headseg_runtime.bundle.reader import read_bundle
from headseg_runtime.errors import AnnotationError, BundleError, StoreError
from headseg_runtime.image.photo import read_photo
from headseg_runtime.polar.model import PolarModel
from headseg_runtime.support.parallel import Workers

from .choices import NetworkMode
from .evaluation.holdout import score_holdout
from .fingerprint import fingerprint, library_versions
from .fitting.prior import fit_prior, make_trimap
from .fitting.shapes import complete_radii, fit_shapes
from .network_modes import NetworkMaker, choose_mode, inherit_crop
from .provenance import Provenance, SampleEntry
from .registry.packing import pack
from .registry.writable_store import FileNames, WritableStore
from .samples.extra_photos import ExtraPhotos
from .samples.projection import Sample, pair_digest
from .samples.sketches import sketch_of
from .samples.training_set import (
    Listing,
    TrainingSet,
    all_or_raise,
    file_digest,
    list_annotations,
    load_training_set,
    refuse_invalid,
)
from .settings import Settings


@dataclass(frozen=True)
class Built:
    bundle: Bundle
    version: str
    is_new: bool
    drafts: int
    skipped: list[str]


def build(
    annotations: Path,
    store: WritableStore,
    settings: Settings,
    *,
    base: Bundle | None,
    mode: NetworkMode | None = None,
    with_drafts: bool = False,
    skip_invalid: bool = False,
    with_names: bool = False,
    workers: Workers = Workers(),  # noqa: B008 (it is frozen)
) -> Built:
    """Makes the store's `latest` the bundle for these inputs, fitting it only if the store lacks it."""
    mode = choose_mode(mode, base, settings)
    settings = inherit_crop(settings, mode, base)
    listing = list_annotations(annotations, workers, with_drafts=with_drafts)
    annotated = {source.photo for source in listing.sources}
    extra = ExtraPhotos.named_in(settings.training, annotated) if mode.trains else ExtraPhotos()
    inputs = fingerprint(listing, settings, mode, base, extra)

    bundle = _already_built(store, inputs)
    if bundle and (skip_invalid or not Provenance.of(bundle).skipped):
        version, is_new = store.version_of(bundle.digest), False
    else:
        data = load_training_set(listing, settings, base.detector if base else None, workers)
        if data.problems and not skip_invalid:
            raise refuse_invalid(data.problems, "mend them, or give --skip-invalid. Nothing was written.")
        if not data.fitted:
            raise AnnotationError(
                f"{annotations} has nothing to build from: "
                f"{len(listing.drafts)} drafts, {len(data.problems)} invalid files"
                + ("; --drafts trains on drafts as they are" if listing.drafts else "")
            )
        packed = pack(_fit(data, settings, mode, base, extra, inputs, workers))
        bundle = read_bundle(packed, "the new bundle")
        version, is_new = store.add(packed, Provenance.of(bundle))
    names = _file_names(listing, Provenance.of(bundle))
    # File names are often people's, and a bucket may be public.
    if with_names or store.is_local:
        store.add_names(bundle.digest, names)
    store.point(LATEST, bundle.digest, "build")
    return Built(bundle, version, is_new, len(listing.drafts), names.skipped)


def _already_built(store: WritableStore, inputs: str) -> Bundle | None:
    for version in store.versions():
        if version.fingerprint == inputs:
            try:
                return read_bundle(store.bundle_bytes(version.digest), str(store))
            except BundleError, StoreError:
                continue  # building it again mends the store
    return None


def _fit(
    data: TrainingSet,
    settings: Settings,
    mode: NetworkMode,
    base: Bundle | None,
    extra: ExtraPhotos,
    inputs: str,
    workers: Workers,
) -> Bundle:
    # Sums split across threads round differently.
    with threadpool_limits(1):
        radii = complete_radii(np.array([s.radii for s in data.fitted]), np.array([s.seen for s in data.fitted]))
        prior = fit_prior(data.labels, radii, settings)
        shapes, variance_explained = fit_shapes(radii, settings.shape)
    model = PolarModel(settings.polar, prior, make_trimap(prior, settings.trimap), shapes)
    maker = NetworkMaker(mode, base, data, extra, settings, workers)
    bundle, network_entry = maker.add_to(Bundle(settings.for_runtime(), model, None, None))

    inherited = Provenance.of(base) if base else None
    samples = {False: data.fitted, True: data.held_out}
    credits = sorted({sample.source.credit for sample in data.fitted if sample.source.credit})
    made = Provenance(
        fingerprint=inputs,
        trainer_settings=settings.for_manifest(),
        libraries=library_versions(mode),
        base=base.digest if base else None,
        network=network_entry,
        variance_explained=variance_explained,
        scores=None,
        licences=_merged(settings.card.licences, inherited.licences if inherited else []),
        credits=_merged([*settings.card.credits, *credits], inherited.credits if inherited else []),
        limits=_merged(settings.card.limits, inherited.limits if inherited else []),
        samples=[_entry(sample, held_out=held) for held, part in samples.items() for sample in part],
        skipped=sorted(map(file_digest, data.problems)),
        starters_left_out=data.starters_left_out,
        other_fitted_photos=sorted(
            {f.digest for f in extra.of_people} | (inherited.fitted_photos() if inherited else set())
        ),
        fitted_sketches=sorted({*_sketches(data, extra, workers), *(inherited.fitted_sketches if inherited else [])}),
    )
    scores = score_holdout(bundle, data.held_out, made, settings.labels, workers)
    return replace(bundle, provenance=made.model_copy(update={"scores": scores}).model_dump(mode="json"))


def _entry(sample: Sample, *, held_out: bool) -> SampleEntry:
    source = sample.source
    return SampleEntry(
        annotation=source.annotation,
        photo=source.photo,
        held_out=held_out,
        eyes_found=sample.eyes_found,
        draft=source.is_draft,
    )


def _sketches(data: TrainingSet, extra: ExtraPhotos, workers: Workers) -> list[str]:
    sketches = [sample.sketch for sample in data.fitted if sample.sketch]
    if extra.of_people:
        # Not on a cluster, since their paths may be relative.
        paths = [photo.path for photo in extra.of_people]
        sketches += all_or_raise(
            Workers(workers.jobs).map(lambda path: sketch_of(read_photo(path).image), paths, "Sketching")
        )
    return sketches


def _merged(own: tuple[str, ...] | list[str], inherited: list[str]) -> list[str]:
    return list(dict.fromkeys([*own, *inherited]))


def _file_names(listing: Listing, made: Provenance) -> FileNames:
    used = {pair_digest(sample.annotation, sample.photo) for sample in made.samples}
    unused = [*listing.problems, *(source.path for source in listing.sources if source.digest not in used)]
    return FileNames(
        annotations=dict(sorted((listing.name_of(s.path), s.digest) for s in listing.sources if s.digest in used)),
        skipped=sorted(listing.name_of(file) for file in unused if made.skipped and file_digest(file) in made.skipped),
    )
