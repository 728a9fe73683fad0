"""What `--out` names: a folder, one file, or standard output."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from ..choices import Format, Output
from ..errors import ArgumentError, HeadsegError
from ..image.photo import Photo, read_open_file
from ..results import batch
from ..results.batch import Job, Rendered
from ..results.options import check_format
from ..support.files import PHOTO_SUFFIXES
from ..support.parallel import Workers
from .base import BAD_INPUT, complain, print_json
from .summary import Summary

_STREAM = Path("-")
_FORMATS = {".png": Format.png, ".webp": Format.webp, ".jpg": Format.jpeg, ".jpeg": Format.jpeg}


@dataclass(frozen=True)
class Destination:
    out: Path
    is_folder: bool
    file_format: Format
    suffix: str
    every_head: bool
    as_json: bool

    @classmethod
    def of(
        cls,
        out: Path,
        outputs: tuple[Output, ...],
        wanted: Format | None,
        *,
        every_head: bool = False,
        as_json: bool = False,
    ) -> Destination:
        ending = out.suffix.lower()
        is_file = ending in {*PHOTO_SUFFIXES, ".json"} and not out.is_dir()
        file_format = wanted or (_FORMATS.get(ending, Format.png) if is_file else Format.png)
        suffix = ".json" if outputs[0] is Output.labelme else file_format.suffix
        if is_file and suffix != (_FORMATS[ending].suffix if ending in _FORMATS else ending):
            raise ArgumentError(f"{out} would hold a {suffix} file; give it that ending, or choose another --format")
        check_format(outputs, file_format)
        if out == _STREAM and (len(outputs) > 1 or every_head or as_json):
            raise ArgumentError("standard output takes one file, so not --all, --json or a second --output")
        if out == _STREAM and sys.stdout is None:
            raise ArgumentError("standard output is closed")
        return cls(out, not is_file and out != _STREAM, file_format, suffix, every_head, as_json)

    def plan(self, photos: list[Path]) -> list[Job]:
        if _STREAM in photos and len(photos) > 1:
            raise ArgumentError("give either - or files")
        if _STREAM in photos and (sys.stdin is None or sys.stdin.isatty()):
            raise ArgumentError("- reads a photo from standard input, but nothing is piped into it")
        inputs = [Path("stdin")] if _STREAM in photos else photos
        jobs = batch.plan(inputs, self.out, self.suffix, numbered=self.every_head)
        if not self.is_folder:
            if len(jobs) > 1:
                raise ArgumentError(f"{self.out} can hold one photo's result, and there are {len(jobs)}; give a folder")
            jobs = [replace(jobs[0], target=Path(f"stdout{self.suffix}") if self.out == _STREAM else self.out)]
        return [replace(jobs[0], content=read_open_file(sys.stdin.buffer))] if _STREAM in photos else jobs

    def fill(
        self, jobs: list[Job], render: Callable[[Photo, Job], Rendered], overwrite: bool, workers: Workers
    ) -> None:
        if self.out == _STREAM:
            rendered = batch.render_job(render, jobs[0])
            if rendered.rejected:
                raise HeadsegError(
                    f"{jobs[0].source}: the head is rejected: {', '.join(rendered.rejected[0]['flags'])}"
                )
            [content] = rendered.files.values()
            typer.echo(content, nl=False)
            return
        summary = Summary()
        for job, result in batch.run(jobs, render, overwrite=overwrite, workers=workers):
            summary.add(job.source, result)
            if isinstance(result, HeadsegError):
                complain(result)
        if self.as_json:
            print_json(summary.fields())
        else:
            typer.echo(summary.text(self.out))
        if summary.failures:
            raise typer.Exit(BAD_INPUT)
