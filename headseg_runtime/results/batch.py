"""Turns many photos into files, without one result replacing another or a source."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..choices import Output
from ..errors import HeadsegError, PhotoError
from ..image.photo import Photo, read_photo
from ..support.files import PHOTO_SUFFIXES, files_under, folded, write_output
from ..support.parallel import Workers
from .recognising import without_results

# What a head's number and an output's kind add to a result's name.
_NUMBER, _KIND = re.compile(r"-\d+$"), re.compile(rf"\.({'|'.join(Output)})$")


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    content: bytes | None = field(default=None, repr=False)
    """The photo, if it is no file."""


@dataclass(frozen=True)
class Rendered:
    files: dict[Path, bytes] = field(default_factory=dict)
    heads: list[dict[str, Any]] = field(default_factory=list)


def plan(inputs: Sequence[Path], folder: Path, suffix: str, *, numbered: bool = False) -> list[Job]:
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

    taken = {folded(_plain_name(source, numbered)) for source in jobs} | (set() if numbered else set(map(folded, jobs)))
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
    jobs: Sequence[Job], render: Callable[[Photo, Job], Rendered], *, overwrite: bool, workers: Workers
) -> Iterator[tuple[Job, Rendered | HeadsegError]]:
    """Writes all of a photo's results or none, and yields them or the refusal."""
    sources, written = {folded(job.source.resolve()) for job in jobs}, set[str]()
    reachable = [
        replace(job, source=workers.reachable(job.source), target=workers.reachable(job.target)) for job in jobs
    ]
    for job, result in zip(jobs, workers.map(partial(render_job, render), reachable, "Cutting"), strict=True):
        if isinstance(result, HeadsegError):
            yield job, result
            continue
        places = {target: folded(target.resolve()) for target in result.files}
        if clash := next((target for target, place in places.items() if place in sources or place in written), None):
            yield job, HeadsegError(f"{clash} is one of the photos, or another's result; choose another --out")
        elif clash := next((target for target in places if not overwrite and target.exists()), None):
            yield job, HeadsegError(f"{clash} exists; give --overwrite to replace it")
        else:
            for target, content in result.files.items():
                write_output(target, content, overwrite=overwrite)
            written.update(places.values())
            yield job, result


def render_job(render: Callable[[Photo, Job], Rendered], job: Job) -> Rendered:
    photo = read_photo(job.source if job.content is None else job.content)
    try:
        return render(photo, job)
    except HeadsegError as error:
        raise type(error)(f"{job.source}: {error}") from error


def photos_under(folder: Path, *, outside: Path | None = None) -> list[Path]:
    """Without results, and without the subfolder `outside`."""
    files = files_under(folder, PHOTO_SUFFIXES)
    if outside and folder.resolve() in outside.resolve().parents:
        inner = folder / outside.resolve().relative_to(folder.resolve())
        files = [file for file in files if inner not in file.parents]
    photos = without_results(files)
    if not photos:
        raise PhotoError(f"{folder} holds no photos" + (", only cutouts, masks or overlays" if files else ""))
    return photos


def _photos(given: Path, results: Path) -> list[tuple[Path, Path]]:
    if not given.is_dir():
        return [(given, Path(given.name))]
    return [(photo, photo.relative_to(given)) for photo in photos_under(given, outside=results)]


def _plain_name(source: Path, numbered: bool) -> Path:
    """The target whose results could have this source's name."""
    stem = _KIND.sub("", source.stem)
    if numbered:
        stem = _NUMBER.sub("", stem) if _NUMBER.search(stem) else ""
    return source.parent / f"{stem}{source.suffix}"


def _colliding(jobs: dict[Path, Job]) -> list[list[Path]]:
    by_target = defaultdict(list)
    for key, job in jobs.items():
        by_target[folded(job.target)].append(key)
    return [group for group in by_target.values() if len(group) > 1]
