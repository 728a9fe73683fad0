"""A folder of annotations as the samples of a build."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.detect.detector import EyeLocator
from headseg_runtime.errors import HeadsegError
from headseg_runtime.support.parallel import Workers

from ..annotation.reader import annotation_files
from ..errors import AnnotationError
from ..fitting.prior import LabelCounts
from ..settings import Settings
from .projection import Sample, Source, identify, project

Value = TypeVar("Value")


@dataclass(frozen=True)
class Listing:
    """The files of a folder, identified but not decoded."""

    root: Path
    sources: list[Source]
    """Without drafts; in the order of their digests, so that names do not matter."""
    drafts: int
    problems: dict[Path, str]

    def name_of(self, path: Path) -> str:
        return path.name if path == self.root else path.relative_to(self.root).as_posix()


@dataclass(frozen=True)
class TrainingSet:
    fitted: list[Sample]
    held_out: list[Sample]
    labels: LabelCounts
    """Of the fitted samples."""
    problems: dict[Path, str]


def list_annotations(root: Path, workers: Workers) -> Listing:
    root = workers.reachable(root)
    files = annotation_files(root)
    found = dict(zip(files, workers.map(identify, files, "Reading annotations"), strict=True))
    sources = [source for source in found.values() if isinstance(source, Source)]
    finished = sorted((s for s in sources if not s.is_draft), key=lambda s: (s.photo or "", s.annotation))
    problems = {path: str(error) for path, error in found.items() if isinstance(error, HeadsegError)}
    return Listing(root, finished, len(sources) - len(finished), problems)


def load_training_set(
    listing: Listing, settings: Settings, locator: EyeLocator | None, workers: Workers
) -> TrainingSet:
    samples: list[Sample] = []
    labels = {False: LabelCounts(settings.polar), True: LabelCounts(settings.polar)}
    problems = dict(listing.problems)
    results = workers.map(partial(project, settings=settings, locator=locator), listing.sources, "Projecting outlines")
    for source, result in zip(listing.sources, results, strict=True):
        if isinstance(result, HeadsegError):
            problems[source.path] = str(result)
            continue
        for sample, packed_labels in result:
            samples.append(sample)
            labels[source.falls_in_holdout(settings.holdout.share)].add(packed_labels)

    held_out = [sample for sample in samples if sample.source.falls_in_holdout(settings.holdout.share)]
    photos = {sample.source.photo for sample in samples} - {None}
    if len(photos) < settings.holdout.least_photos or len(held_out) == len(samples):
        labels[False].counts += labels[True].counts
        return TrainingSet(samples, [], labels[False], problems)
    fitted = [sample for sample in samples if not sample.source.falls_in_holdout(settings.holdout.share)]
    return TrainingSet(fitted, held_out, labels[False], problems)


def refuse_invalid(problems: dict[Path, str], advice: str) -> AnnotationError:
    lines = [problems[path] for path in sorted(problems)]
    return AnnotationError("\n".join([f"{len(lines)} invalid annotation file(s); {advice}", *lines]))


def file_digest(path: Path) -> str:
    """Names a file that is no valid annotation."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return digest_of(b"")


def all_or_raise(results: Iterable[Value | HeadsegError]) -> list[Value]:
    values = []
    for result in results:
        if isinstance(result, HeadsegError):
            raise result
        values.append(result)
    return values
