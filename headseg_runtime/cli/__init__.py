"""`headseg`. Commands import their work when they run, which keeps `--help` quick."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import ArgumentError
from ..results.choices import FaceMethod, FaceOutput, Output
from .base import BAD_INPUT, BundleOption, Jobs, MethodOption, Overwrite, Scheduler, complain, make_app

if TYPE_CHECKING:
    from ..image.photo import Photo
    from ..results.batch import Job
    from ..support.parallel import Workers

Photos = Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_DIR...")]
Out = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.")]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Collecting garbage while numba loads takes a fifth of a one-photo run. A batch turns it back on."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_without_collecting()
def segment(
    photos: Photos,
    out: Out,
    bundle: BundleOption = "default",
    method: MethodOption = None,
    eyes: Annotated[str | None, typer.Option(metavar="X,Y,X,Y", help="By default, the largest face's.")] = None,
    through: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point that the outline must pass through.")
    ] = None,
    output: Annotated[Output, typer.Option(help="What to write.")] = Output.cutout,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Cut the head out of each photo."""
    from ..results.batch import plan
    from ..results.outputs import HeadRenderer
    from ..segmenter import Segmenter
    from ..support.parallel import Workers

    eye_numbers = None if eyes is None else _numbers(eyes, "--eyes", "X,Y,X,Y")
    points = tuple(_numbers(point, "--through", "X,Y") for point in through or [])
    planned = plan(photos, out, ".json" if output is Output.labelme else ".png")
    segmenter = Segmenter.load(bundle)
    render = HeadRenderer(segmenter, segmenter.choose_method(method), eye_numbers, points, output)
    _run_batch(planned, render, out, overwrite, Workers(jobs, scheduler))


def face(
    photos: Photos,
    out: Out,
    method: FaceMethod = FaceMethod.gauss_remove,
    output: Annotated[FaceOutput, typer.Option(help="What to write.")] = FaceOutput.cutout,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
) -> None:
    """Cut the face alone out of each portrait on a plain background."""
    from ..results.batch import plan
    from ..results.outputs import FaceRenderer
    from ..support.parallel import Workers

    _run_batch(plan(photos, out, ".png"), FaceRenderer(method, output), out, overwrite, Workers(jobs))


def edit(
    photos: Annotated[Path, typer.Argument(metavar="PHOTO_OR_DIR")],
    out: Out,
    bundle: BundleOption = "default",
    method: MethodOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Correct outlines by clicking, in a local page."""
    from ..editor.server import serve
    from ..editor.workspace import Workspace
    from ..results.batch import plan
    from ..segmenter import Segmenter

    segmenter = Segmenter.load(bundle)
    workspace = Workspace(plan([photos], out, ".png"), segmenter, segmenter.choose_method(method))
    serve(workspace, port=port, open_browser=browser)


def _run_batch(
    jobs: "list[Job]", render: "Callable[[Photo, Job], bytes]", out: Path, overwrite: bool, workers: "Workers"
) -> None:
    from ..results.batch import run

    if len(jobs) > 1:
        gc.enable()
    failures = 0
    for error in run(jobs, render, overwrite=overwrite, workers=workers):
        complain(error)
        failures += 1
    typer.echo(f"Wrote {len(jobs) - failures} of {len(jobs)} to {out}")
    if failures:
        raise typer.Exit(BAD_INPUT)


def _numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    try:
        numbers = tuple(float(part.strip(" ()[]")) for part in text.split(","))
    except ValueError:
        numbers = ()
    if len(numbers) != len(form.split(",")):
        raise ArgumentError(f"{option} takes {form} in pixels, not {text!r}")
    return numbers


app = make_app("Cut heads out of portraits.", [segment, face, edit])
