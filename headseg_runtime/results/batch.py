"""Turns many photos into files, without one result replacing another or a source."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..errors import HeadsegError, PhotoError
from ..image.photo import Photo, read_photo
from ..support.files import PHOTO_SUFFIXES, files_under, folded, write_output
from ..support.parallel import Workers


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


def plan(inputs: Sequence[Path], folder: Path, suffix: str) -> list[Job]:
    """One job for each photo. Results mirror subfolders, and take longer names only where they would collide."""
    jobs: dict[Path, Job] = {}
    for given in inputs:
        for source, name in _photos(given, folder):
            jobs.setdefault(source.resolve(), Job(source, folder / name.with_suffix(suffix)))

    for group in _colliding(jobs):
        parents = [os.path.abspath(jobs[key].source.parent) for key in group]  # noqa: PTH100 (links stay as named)
        for key, parent in zip(group, parents, strict=True):
            target = jobs[key].target
            apart = os.path.relpath(parent, os.path.commonpath(parents))
            jobs[key] = replace(jobs[key], target=target if apart == "." else folder / apart / target.name)

    taken = set(map(folded, jobs))
    crowded = {key for group in _colliding(jobs) for key in group}
    planned = []
    for key, job in jobs.items():
        longer = (f"{job.source.name}{f'-{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
        names = longer if key in crowded else itertools.chain([job.target.name], longer)
        target = next(path for name in names if folded((path := job.target.with_name(name)).resolve()) not in taken)
        taken.add(folded(target.resolve()))
        planned.append(Job(job.source, target))
    return planned


def run(
    jobs: Sequence[Job], render: Callable[[Photo, Job], bytes], *, overwrite: bool, workers: Workers
) -> Iterator[HeadsegError]:
    """Writes each result, and yields the refusal of each photo that has none."""
    wanted = []
    for job in jobs:
        if overwrite or not job.target.exists():
            wanted.append(Job(workers.reachable(job.source), workers.reachable(job.target)))
        else:
            yield HeadsegError(f"{job.target} exists; give --overwrite to replace it")
    for job, result in zip(wanted, workers.map(partial(_render, render), wanted, "Cutting"), strict=True):
        if isinstance(result, HeadsegError):
            yield result
        else:
            write_output(job.target, result, overwrite=overwrite)


def _render(render: Callable[[Photo, Job], bytes], job: Job) -> bytes:
    photo = read_photo(job.source)
    try:
        return render(photo, job)
    except HeadsegError as error:
        raise type(error)(f"{job.source}: {error}") from error


def _photos(given: Path, results: Path) -> list[tuple[Path, Path]]:
    if not given.is_dir():
        return [(given, Path(given.name))]
    photos = files_under(given, PHOTO_SUFFIXES)
    if given.resolve() in results.resolve().parents:
        # Earlier results are no photos to cut.
        inner = given / results.resolve().relative_to(given.resolve())
        photos = [photo for photo in photos if inner not in photo.parents]
    if not photos:
        raise PhotoError(f"{given} holds no photos")
    return [(photo, photo.relative_to(given)) for photo in photos]


def _colliding(jobs: dict[Path, Job]) -> list[list[Path]]:
    by_target = defaultdict(list)
    for key, job in jobs.items():
        by_target[folded(job.target)].append(key)
    return [group for group in by_target.values() if len(group) > 1]
