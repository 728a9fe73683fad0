"""`segment` and `face`."""

from pathlib import Path
from typing import Annotated

import typer

from ..choices import FaceMethod, FaceOutput, FileFormat, Flag, Output, Preset, Without
from ..errors import ArgumentError
from ..results.options import places_in, sides_in
from .base import BundleOption, Jobs, Json, MethodOption, OutFolder, Overwrite, Scheduler

Photos = Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_DIR...")]


def segment(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO_CLIP_OR_DIR...")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR_OR_FILE", help="Where the results go; - is standard output.")
    ],
    every_head: Annotated[bool, typer.Option("--all", help="Cut out every head, not just the largest.")] = False,
    near: Annotated[str | None, typer.Option(metavar="X,Y", help="Cut out the head at this point.")] = None,
    box: Annotated[str | None, typer.Option(metavar="L,T,R,B", help="Cut out the head in this box.")] = None,
    eyes: Annotated[str | None, typer.Option(metavar="X,Y,X,Y", help="Cut out the head with these eyes.")] = None,
    shoulders: Annotated[bool, typer.Option("--shoulders", help="Take in the shoulders too.")] = False,
    without: Annotated[list[Without] | None, typer.Option(help="A part to leave out; may be repeated.")] = None,
    through: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point that the outline must pass through.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="A point in a region that belongs to the head.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="X,Y", help="A point in a region that does not.")] = None,
    output: Annotated[
        list[Output] | None, typer.Option(help="What to write; may be repeated. By default the cutout.")
    ] = None,
    crop: Annotated[bool, typer.Option("--crop", help="Crop to the head.")] = False,
    margin: Annotated[float, typer.Option(help="Room around a cropped or squared head, as a share of its size.")] = 0.1,
    size: Annotated[
        str | None, typer.Option(metavar="PX|WxH", help="This size, with the same scale and eye height for all.")
    ] = None,
    level: Annotated[bool, typer.Option("--level", help="Turn the head so that its eyes are level.")] = False,
    is_round: Annotated[bool, typer.Option("--round", help="Make the picture a circle, or an oval.")] = False,
    preset: Annotated[
        Preset | None, typer.Option(help="A badge: level head and shoulders on a light background, at 300 DPI.")
    ] = None,
    background: Annotated[
        str | None, typer.Option(metavar="COLOUR|FILE|blur", help="What to put behind the head.")
    ] = None,
    border: Annotated[int, typer.Option(metavar="PX", help="A white border, as on a sticker.")] = 0,
    file_format: Annotated[
        FileFormat | None, typer.Option("--format", help="By default that of --out, or png.")
    ] = None,
    reject: Annotated[list[Flag] | None, typer.Option(help="Skip the heads with this flag; may be repeated.")] = None,
    bundle: BundleOption = "default",
    method: MethodOption = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Cut the head out of each photo or clip. - is a photo on standard input."""
    from ..composing.layout import Layout
    from ..results.outputs import HeadRenderer
    from ..segmenter import Segmenter
    from ..support.parallel import Workers
    from .destination import Destination

    choice, points = places_in(near, box, eyes, keep, drop, through, every_head=every_head)
    outputs = tuple(dict.fromkeys(output or [Output.cutout]))
    destination = Destination.of(out, outputs, file_format, every_head=every_head, as_json=as_json)
    planned = destination.plan(photos)
    clips = destination.clips_among(planned)
    if len(planned) > 1 and (choice or points):
        raise ArgumentError(
            f"--{next(iter(choice | points))} names a place in one photo, and there are {len(planned)} photos"
        )

    segmenter = Segmenter.load(bundle)
    chosen = segmenter.choose_method(method)
    if shoulders or preset:
        segmenter.bundle.require_body(chosen)
    if without or Output.parts in outputs:
        segmenter.bundle.require_parts(chosen)
    render = HeadRenderer(
        segmenter,
        chosen,
        outputs=outputs,
        file_format=destination.photo_format,
        layout=Layout(
            crop=crop,
            margin=margin,
            size=sides_in(size),
            level=level,
            round=is_round,
            background=background,
            border=border,
            preset=preset,
        ),
        every_head=every_head,
        choice=choice,
        without=tuple(map(str, without or ())),
        shoulders=shoulders,
        corrections=points,
        reject=frozenset(reject or ()),
    )
    cutter = None
    if clips:
        from ..results.clips import ClipCutter

        cutter = ClipCutter(render, destination.file_format, overwrite)
    destination.fill(planned, render, overwrite, Workers(jobs, scheduler), clips, cutter)


def face(
    photos: Photos,
    out: OutFolder,
    method: FaceMethod = FaceMethod.gauss_remove,
    output: Annotated[FaceOutput, typer.Option(help="What to write.")] = FaceOutput.cutout,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
) -> None:
    """Cut the face alone out of each portrait on a plain background."""
    from ..results.outputs import FaceRenderer
    from ..support.parallel import Workers
    from .destination import Destination

    destination = Destination.of(out, (Output(output),), FileFormat.png)
    destination.fill(destination.plan(photos), FaceRenderer(method, output), overwrite, Workers(jobs))
