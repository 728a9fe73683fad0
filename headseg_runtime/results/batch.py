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
from ..errors import HeadsegError, PhotoError, describe_failure
from ..image.photo import Photo, read_photo
from ..support.files import PHOTO_SUFFIXES, files_under, folded, write_together
from ..support.parallel import Workers
from ..video.clip import MOVIE_SUFFIXES
from ..video.reading import is_clip
from .recognising import holds_only_frames, is_marked, is_replaceable, without_results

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
    rejected: list[dict[str, Any]] = field(default_factory=list)
    outdated: list[Path] = field(default_factory=list)
    """Earlier results for heads that are now gone or rejected."""


@dataclass(frozen=True)
class CutClip:
    facts: dict[str, Any]
    files: list[Path]
    outdated: list[Path]
    """Earlier results for tracks that are now gone."""


def plan(
    inputs: Sequence[Path], folder: Path, suffix: str, *, numbered: bool = False, of_clips: bool = False
) -> list[Job]:
    """One job for each photo. Results mirror subfolders, and take longer names only where they would collide.

    In a folder, it looks for photos, or else for clips.
    """
    jobs: dict[Path, Job] = {}
    for given in inputs:
        for source, name in _sources(given, folder, of_clips):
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
        paths = map(job.target.with_name, names)
        target = next(path for path in paths if folded(path.resolve()) not in taken and not _is_companion(path, job))
        taken.add(folded(target.resolve()))
        planned.append(Job(job.source, target))
    return planned


def run(
    jobs: Sequence[Job], render: Callable[[Photo, Job], Rendered], *, overwrite: bool, workers: Workers, taken: set[str]
) -> Iterator[tuple[Job, Rendered | HeadsegError]]:
    """Writes all of a photo's results or none, and yields them or the refusal.

    `taken` holds the places of the batch's sources and results, and gets these too.
    """
    reachable = [
        replace(job, source=workers.reachable(job.source), target=workers.reachable(job.target)) for job in jobs
    ]
    for job, result in zip(jobs, workers.map(partial(render_job, render), reachable, "Cutting"), strict=True):
        try:
            outcome = result if isinstance(result, HeadsegError) else _stored(result, taken, overwrite=overwrite)
        except (HeadsegError, OSError) as error:
            outcome = HeadsegError(describe_failure(error))
        yield job, outcome


def _stored(result: Rendered, taken: set[str], *, overwrite: bool) -> Rendered:
    for target in result.files:
        check_target(target, taken, overwrite=overwrite)
    write_together(result.files)
    taken.update(folded(target.resolve()) for target in result.files)
    outdated = [file for file in result.outdated if overwrite and folded(file.resolve()) not in taken]
    for file in outdated:
        file.unlink(missing_ok=True)
    return replace(result, outdated=outdated)


def check_target(target: Path, taken: set[str], *, overwrite: bool, is_folder: bool = False) -> None:
    if folded(target.resolve()) in taken:
        raise HeadsegError(f"{target} is one of the photos, or another's result; choose another --out")
    if target.exists() and not (holds_only_frames(target) if is_folder else is_replaceable(target)):
        what = "no untouched draft" if target.suffix == ".json" else "not marked as headseg's"
        raise HeadsegError(f"{target} is {what}, so it is never replaced; move it, or choose another --out")
    if target.exists() and not overwrite:
        raise HeadsegError(f"{target} exists; give --overwrite to replace it")


def render_job(render: Callable[[Photo, Job], Rendered], job: Job) -> Rendered:
    photo = read_photo(job.source if job.content is None else job.content)
    try:
        return render(photo, job)
    except HeadsegError as error:
        raise type(error)(f"{job.source}: {error}") from error


def photos_under(folder: Path, *, outside: Path | None = None) -> list[Path]:
    """Without results, and without the subfolder `outside`."""
    files = _files_under(folder, PHOTO_SUFFIXES, outside)
    if photos := without_results(files):
        return photos
    if outside and _files_under(folder, MOVIE_SUFFIXES, outside):
        raise PhotoError(f"{folder} holds no photos; for its clips, give --format webm, mov, mp4 or gif")
    raise PhotoError(f"{folder} holds no photos" + (", only cutouts, masks or overlays" if files else ""))


def _clips_under(folder: Path, *, outside: Path) -> list[Path]:
    files = _files_under(folder, PHOTO_SUFFIXES | MOVIE_SUFFIXES, outside)
    if clips := [file for file in files if is_clip(file) and not is_marked(file)]:
        return clips
    raise PhotoError(f"{folder} holds no clips")


def _files_under(folder: Path, suffixes: frozenset[str], outside: Path | None) -> list[Path]:
    files = files_under(folder, suffixes)
    if outside and folder.resolve() in outside.resolve().parents:
        inner = folder / outside.resolve().relative_to(folder.resolve())
        files = [file for file in files if inner not in file.parents]
    return files


def _sources(given: Path, results: Path, of_clips: bool) -> list[tuple[Path, Path]]:
    if not given.is_dir():
        return [(given, Path(given.name))]
    found = (_clips_under if of_clips else photos_under)(given, outside=results)
    return [(source, source.relative_to(given)) for source in found]


def _is_companion(path: Path, job: Job) -> bool:
    """Whether it is a person's own picture beside the photo, such as a cutout from another tool."""
    is_there = path.suffix in PHOTO_SUFFIXES and os.path.isfile(path)  # noqa: PTH113 (pathlib raises for an overlong name)
    return is_there and path.parent.resolve() == job.source.parent.resolve() and not is_replaceable(path)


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
