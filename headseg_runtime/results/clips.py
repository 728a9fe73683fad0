"""Turns a clip into files: of the chosen head, or of each track."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..choices import FileFormat, Output
from ..errors import ArgumentError, HeadsegError, NoFaceError
from ..head import Head
from ..image.photo import Photo
from ..support.files import folded
from ..support.parallel import one_thread_each
from ..support.progress import track as with_progress
from ..video.clip import Clip, Moment, require_pyav
from ..video.follower import LONGEST_HIDDEN
from ..video.lead import Lead
from ..video.reading import open_clip
from .batch import CutClip, Job, check_target
from .filming import Filming, scene_of
from .naming import numbered_results, result_file
from .outputs import HeadRenderer
from .reels import Reel, remove

# In frames: how far following runs ahead of composing, which evens out the bursts of the networks.
_AHEAD = 6


class _Frame(NamedTuple):
    number: int
    moment: Moment
    scene: np.ndarray | None
    """What an empty picture shows of it."""


class _Film:
    """The results of one track, or of the lead. Empty frames wait until a head follows them."""

    def __init__(self, render: HeadRenderer, open_reels: Callable[[_Frame], list[Reel]]) -> None:
        self._render, self._open_reels = render, open_reels
        self._filming: Filming | None = None
        self.reels: list[Reel] = []
        self.waiting: list[_Frame] = []
        self.spans: dict[int | None, dict[str, Any]] = {}

    def add(self, frame: _Frame, head: Head | None) -> None:
        if head is None:
            self.waiting.append(frame)
            return
        head = self._render.corrected(head)
        if self._filming is None:
            self._filming, self.reels = Filming(self._render.layout, head), self._open_reels(frame)
        self.write_waiting()
        self._write(self._filming.pictures(head, frame.moment.start, self._render.outputs), frame)
        self._note(head, frame)

    def write_waiting(self) -> None:
        if self._filming:
            for frame in self.waiting:
                self._write([self._filming.empty(output, frame.scene) for output in self._render.outputs], frame)
            self.waiting.clear()

    def finish(self) -> None:
        for reel in self.reels:
            reel.finish()
        self._filming, self.waiting = None, []

    def _write(self, pictures: list[Image.Image], frame: _Frame) -> None:
        for reel, picture in zip(self.reels, pictures, strict=True):
            reel.write(picture, frame.moment)

    def _note(self, head: Head, frame: _Frame) -> None:
        files = {str(output): str(reel.target) for output, reel in zip(self._render.outputs, self.reels, strict=True)}
        start, end = (round(float(time), 3) for time in (frame.moment.start, frame.moment.end))
        first = {"track": head.track, "file": str(self.reels[0].target), "files": files, "start": start}
        span = self.spans.setdefault(head.track, first | {"end": end, "first_frame": frame.number})
        span |= {"end": end, "last_frame": frame.number, "frames": span.get("frames", 0) + 1}


@dataclass(frozen=True)
class ClipCutter:
    render: HeadRenderer
    file_format: FileFormat
    overwrite: bool
    taken: set[str] = field(default_factory=set)
    """The places of the batch's sources and results."""

    def __post_init__(self) -> None:
        render = self.render
        for option in (*render.corrections, *(["eyes"] if "eyes" in render.choice else [])):
            raise ArgumentError(f"--{option} names a place in a photo, so it does not go with a clip")
        if render.reject or Output.labelme in render.outputs:
            raise ArgumentError(f"{'--reject' if render.reject else '--output labelme'} does not go with a clip")
        if Output.parts in render.outputs and self.file_format is not FileFormat.png:
            raise ArgumentError("the parts of a clip need a folder of PNGs, which keeps their numbers")
        if self.file_format.is_movie:
            require_pyav()

    def run(self, jobs: Sequence[Job], taken: set[str]) -> Iterator[tuple[Job, CutClip | HeadsegError]]:
        """As `batch.run` for photos: it leaves all of a clip's results or none."""
        for job in jobs:
            try:
                with one_thread_each(), _stopping_cleanly(), ExitStack() as stack:
                    outcome: CutClip | HeadsegError = replace(self, taken=taken)._cut(open_clip(job.source), job, stack)
            except HeadsegError as error:
                outcome = HeadsegError(f"{job.source}: {error}")
            except OSError as error:
                outcome = HeadsegError(f"{job.source}: {job.target} cannot be written: {error.strerror}")
            yield job, outcome

    def _cut(self, clip: Clip, job: Job, stack: ExitStack) -> CutClip:
        render, lead = self.render, Lead(**self.render.choice)
        self._targets(job, 1 if render.every_head else None)  # one that is in the way is named before any work
        films: dict[int | None, _Film] = {}
        running: dict[int | None, _Film] = {}
        count = empty = 0
        followed = stack.enter_context(closing(_ahead(self._followed(clip))))
        shown = with_progress(followed, "Cutting", total=clip.count, status=lambda: f"frame {count}")
        for frame, heads in stack.enter_context(closing(each for each in shown)):
            cast: dict[int | None, Head | None] = {head.track: head for head in heads}
            cast = cast if render.every_head else {None: lead.among(heads)}
            for track in cast.keys() - films.keys():
                films[track] = running[track] = _Film(render, partial(self._reels, clip, job, track, stack))
            for track, film in list(running.items()):
                film.add(frame, cast.get(track))
                if track and len(film.waiting) > LONGEST_HIDDEN:
                    running.pop(track).finish()
            count, empty = count + 1, empty + (not any(cast.values()))
        if empty == count:
            frames = f"any of its {count} frames" if count > 1 else "its one frame"
            raise NoFaceError(f"no head found {'at that place ' * bool(render.choice)}in {frames}")
        for track, film in running.items():
            if track is None:
                film.write_waiting()
            film.finish()

        spans = sorted(
            (span for film in films.values() for span in film.spans.values()), key=lambda span: span["track"]
        )
        facts = {"frames": count, "empty_frames": empty, "seconds": round(float(frame.moment.end), 3), "tracks": spans}
        return self._published(facts, [reel for film in films.values() for reel in film.reels], job)

    def _followed(self, clip: Clip) -> Generator[tuple[_Frame, list[Head]]]:
        # `itertools.tee` would keep dozens of frames.
        latest: list[Photo] = []
        heads = self.render.segmenter.follow(iter(latest.pop, None), method=self.render.method)
        with closing(clip.frames):
            for number, (photo, moment) in enumerate(clip.frames):
                latest.append(photo)
                yield _Frame(number, moment, scene_of(photo, self.render.layout)), next(heads)

    def _reels(self, clip: Clip, job: Job, track: int | None, stack: ExitStack, first: _Frame) -> list[Reel]:
        reels, number = [], first.number if track else 0
        for target, output in zip(self._targets(job, track), self.render.outputs, strict=True):
            reels.append(Reel(target, output, self.file_format, clip, track, number, first.moment.start))
            stack.callback(reels[-1].discard)
        return reels

    def _targets(self, job: Job, track: int | None) -> list[Path]:
        targets = [self._named(result_file(job.target, track, kind)) for kind in self._kinds]
        for target in targets:
            self._check(target)
        return targets

    def _check(self, target: Path) -> None:
        check_target(target, self.taken, overwrite=self.overwrite, is_folder=self.file_format.is_folder)

    def _published(self, facts: dict[str, Any], reels: list[Reel], job: Job) -> CutClip:
        for reel in reels:
            # Again, since a clip takes long enough for a person to put something there.
            self._check(reel.target)
        for reel in reels:
            reel.publish()
            self.taken.add(folded(reel.target.resolve()))
        is_renewing = self.overwrite and self.render.every_head
        earlier = (file for kind in self._kinds for file in numbered_results(job.target, kind, self._named))
        outdated = [file for file in earlier if folded(file.resolve()) not in self.taken] if is_renewing else []
        for file in outdated:
            remove(file)
        return CutClip(facts, [reel.target for reel in reels], outdated)

    @property
    def _kinds(self) -> list[Output | None]:
        return [None, *self.render.outputs[1:]]

    def _named(self, file: Path) -> Path:
        """A folder of pictures has no ending."""
        return file.with_suffix("") if self.file_format.is_folder else file


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """`kill` then clears away what is half written, as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _ahead[Item](items: Generator[Item]) -> Generator[Item]:
    """Made on another thread. Closing it waits for that: leaving Python inside OpenCV aborts the process."""
    with closing(items), ThreadPoolExecutor(1) as pool:
        try:
            coming = deque(pool.submit(next, items, None) for _ in range(_AHEAD))
            while (item := coming.popleft().result()) is not None:
                coming.append(pool.submit(next, items, None))
                yield item
        finally:
            pool.shutdown(cancel_futures=True)
