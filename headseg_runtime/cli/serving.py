"""`serve`."""

from typing import Annotated

import typer

from ..service.limits import Limits
from ..support.limits import MEGABYTE, PHOTO_BYTES, PHOTO_PIXELS
from .base import BundleOption, Jobs


def serve(
    bundle: BundleOption = "default",
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="Beyond loopback, HEADSEG_TOKEN must be set.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 takes a free one.")] = 8000,
    jobs: Jobs = None,
    max_upload: Annotated[
        int, typer.Option(metavar="MB", min=1, max=PHOTO_BYTES // MEGABYTE, help="The largest upload.")
    ] = Limits.upload_megabytes,
    max_megapixels: Annotated[
        int, typer.Option(metavar="N", min=1, max=PHOTO_PIXELS // 10**6, help="The largest photo.")
    ] = Limits.megapixels,
    max_memory: Annotated[
        int, typer.Option(metavar="MB", min=300, help="The memory for one request.")
    ] = Limits.memory_megabytes,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="The time for the work on one request.")
    ] = Limits.seconds,
) -> None:
    """Cut out heads for other programs, over HTTP."""
    import joblib

    from ..service.server import serve

    limits = Limits(jobs or joblib.cpu_count(), max_upload, max_megapixels, timeout, max_memory)
    serve(bundle, host, port, limits, typer.echo)
