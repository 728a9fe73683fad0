"""What `--out` names: a folder, one file, or standard output."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ..choices import FileFormat, Format, Output
from ..errors import ArgumentError, HeadsegError
from ..image.photo import Photo, read_open_file
from ..results import batch
from ..results.batch import Job, Rendered
from ..results.options import check_format
from ..support.files import PHOTO_SUFFIXES, folded
from ..support.parallel import Workers
from ..video.clip import MOVIE_SUFFIXES
from ..video.reading import is_clip
from .base import BAD_INPUT, complain, print_json
from .summary import Summary

if TYPE_CHECKING:  # photos start faster without it
    from ..results.clips import ClipCutter

_STREAM = Path("-")
_FORMATS = {one.suffix: one for one in FileFormat} | {".jpeg": FileFormat.jpeg}


@dataclass(frozen=True)
class Destination:
    out: Path
    is_folder: bool
    file_format: FileFormat
    suffix: str
    every_head: bool
    as_json: bool

    @classmethod
    def of(
        cls,
        out: Path,
        outputs: tuple[Output, ...],
        wanted: FileFormat | None,
        *,
        every_head: bool = False,
        as_json: bool = False,
    ) -> Destination:
        ending = out.suffix.lower()
        is_file = ending in {*PHOTO_SUFFIXES, *MOVIE_SUFFIXES, ".json"} and not out.is_dir()
        file_format = wanted or (_FORMATS.get(ending, FileFormat.png) if is_file else FileFormat.png)
        suffix = ".json" if outputs[0] is Output.labelme else file_format.suffix
        if is_file and ending in MOVIE_SUFFIXES - _FORMATS.keys():
            raise ArgumentError(f"{out} cannot be written; a clip's result ends in .webm, .mov, .mp4, .webp or .gif")
        if is_file and suffix != (_FORMATS[ending].suffix if ending in _FORMATS else ending):
            raise ArgumentError(f"{out} would hold a {suffix} file; give it that ending, or choose another --format")
        if file_format.holds_photo:
            check_format(outputs, Format(file_format))
        if out == _STREAM and (len(outputs) > 1 or every_head or as_json):
            raise ArgumentError("standard output takes one file, so not --all, --json or a second --output")
        if out == _STREAM and sys.stdout is None:
            raise ArgumentError("standard output is closed")
        return cls(out, not is_file and out != _STREAM, file_format, suffix, every_head, as_json)

    @property
    def photo_format(self) -> Format:
        return Format(self.file_format) if self.file_format.holds_photo else Format.png

    def plan(self, photos: list[Path]) -> list[Job]:
        if _STREAM in photos and len(photos) > 1:
            raise ArgumentError("give either - or files")
        if _STREAM in photos and (sys.stdin is None or sys.stdin.isatty()):
            raise ArgumentError("- reads a photo from standard input, but nothing is piped into it")
        inputs = [Path("stdin")] if _STREAM in photos else photos
        jobs = batch.plan(
            inputs, self.out, self.suffix, numbered=self.every_head, of_clips=not self.file_format.holds_photo
        )
        if not self.is_folder:
            if len(jobs) > 1:
                raise ArgumentError(f"{self.out} can hold one photo's result, and there are {len(jobs)}; give a folder")
            jobs = [replace(jobs[0], target=Path(f"stdout{self.suffix}") if self.out == _STREAM else self.out)]
        return [replace(jobs[0], content=read_open_file(sys.stdin.buffer))] if _STREAM in photos else jobs

    def clips_among(self, jobs: list[Job]) -> list[Job]:
        """Refuses a clip or a photo whose result this cannot hold."""
        clips = []
        for job in jobs:
            if job.content is None and is_clip(job.source):
                clips.append(job)
            elif not self.file_format.holds_photo and (job.content is not None or job.source.exists()):
                raise ArgumentError(
                    f"{job.source} is no clip, so its result cannot be a {self.suffix} file; choose png, webp or jpeg"
                )
        if clips and not self.is_folder and (self.file_format.is_folder or self.out == _STREAM):
            raise ArgumentError(
                f"{clips[0].source} is a clip; give a folder, or a file that ends in .webm, .mov, .mp4, .webp or .gif"
            )
        return clips

    def fill(
        self,
        jobs: list[Job],
        render: Callable[[Photo, Job], Rendered],
        overwrite: bool,
        workers: Workers,
        clips: Sequence[Job] = (),
        cutter: ClipCutter | None = None,
    ) -> None:
        """The `cutter` takes those of the jobs that are `clips`."""
        if self.out == _STREAM:
            rendered = batch.render_job(render, jobs[0])
            if rendered.rejected:
                raise HeadsegError(
                    f"{jobs[0].source}: the head is rejected: {', '.join(rendered.rejected[0]['flags'])}"
                )
            [content] = rendered.files.values()
            typer.echo(content, nl=False)
            return
        summary, taken = Summary(), {folded(job.source.resolve()) for job in jobs}
        photos = [job for job in jobs if job not in clips]
        cut = cutter.run(clips, taken) if cutter else ()
        for job, result in chain(batch.run(photos, render, overwrite=overwrite, workers=workers, taken=taken), cut):
            summary.add(job.source, result)
            if isinstance(result, HeadsegError):
                complain(result)
        if self.as_json:
            print_json(summary.fields())
        else:
            typer.echo(summary.text(self.out))
        if summary.failures:
            raise typer.Exit(BAD_INPUT)
