"""What the two commands share."""

import atexit
import functools
import gc
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ..choices import Method
from ..errors import HeadsegError, describe_failure
from ..version import __version__

GATE_FAILED = 1
BAD_INPUT = 2

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Files at a time; by default, one a core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the work on this Dask cluster.")]
BundleOption = Annotated[
    str, typer.Option("--bundle", metavar="REF", help="A bundle file, URL or package, or [STORE@]NAME.")
]
MethodOption = Annotated[Method | None, typer.Option(help="By default network, if the bundle has one.")]
OutFolder = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
Config = Annotated[Path | None, typer.Option("--config", help="The settings; by default ./headseg.toml, if present.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace results that exist.")]


def make_app(summary: str, commands: Sequence[Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )

    @app.callback()
    def start(
        version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    ) -> None:
        # Python's last collection, over all that numba and torch have made, would only delay the exit.
        atexit.register(gc.freeze)
        # Pillow warns of large photos and odd metadata; headseg has limits and messages of its own.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        # A file name must not crash a console that cannot show it.
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")

    for command in commands:
        app.command(command.__name__.rstrip("_"))(_without_tracebacks(command))
    return app


def complain(error: object) -> None:
    typer.echo(f"error: {error}", err=True)


def print_json(fields: dict[str, Any]) -> None:
    import json

    typer.echo(json.dumps(fields, indent=2))


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"headseg {__version__}")
        raise typer.Exit


def _without_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise
        except (HeadsegError, OSError) as error:
            complain(describe_failure(error))
            raise typer.Exit(BAD_INPUT) from None

    return guarded
