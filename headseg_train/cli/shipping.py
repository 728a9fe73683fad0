"""Commands that take a bundle elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from headseg_runtime.bundle.names import DEFAULT_STORE
from headseg_runtime.cli.base import Json, Overwrite

from .options import Ref, StoreOption, report_one

WithNames = Annotated[bool, typer.Option("--with-names", help="Also copy the annotations' file names, for `diff`.")]


def export(ref: Ref, file: Path, overwrite: Overwrite = False, as_json: Json = False) -> None:
    """Write a bundle to a file."""
    from ..registry.transfer import find

    found = find(ref)
    _write(file, found.data, overwrite)
    report_one({"file": str(file), "digest": found.bundle.digest}, f"Wrote {file}", as_json)


def package(
    ref: Ref,
    name: Annotated[str, typer.Option(help="The package's name, which loads the bundle.")] = "headseg_bundle",
    version: Annotated[str | None, typer.Option(help="By default the store's version and the digest.")] = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR")] = Path("dist"),
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Build a wheel that an app installs and loads by name."""
    from ..registry.transfer import find
    from ..registry.wheel import make_wheel

    module, file_name, wheel = make_wheel(find(ref), name, version)
    _write(out / file_name, wheel, overwrite)
    message = f'Wrote {out / file_name}\nInstall it beside headseg, then: Segmenter.load("{module}")'
    report_one({"file": str(out / file_name), "name": module}, message, as_json)


def push(
    ref: Ref,
    store: Annotated[str, typer.Argument(metavar="STORE")],
    with_names: WithNames = False,
    as_json: Json = False,
) -> None:
    """Copy a version, and the alias that REF names, to another store."""
    from ..registry.transfer import copy_to, find
    from ..registry.writable_store import WritableStore

    found, target = find(ref), WritableStore(store)
    version, is_new = copy_to(found, target, with_names=with_names)
    if found.alias:
        target.point(found.alias, found.bundle.digest, "copy")
    fields = {"version": version, "digest": found.bundle.digest, "new": is_new, "alias": found.alias}
    alias = f", and is its {found.alias}" if found.alias else ""
    report_one(fields, f"{found.bundle.digest[:12]} is {version} of {target}{alias}", as_json)


def pull(ref: Ref, store: StoreOption = DEFAULT_STORE, with_names: WithNames = False, as_json: Json = False) -> None:
    """Copy a version, and the alias that REF names, from another store."""
    push(ref, store, with_names, as_json)


def _write(file: Path, data: bytes, overwrite: bool) -> None:
    from headseg_runtime.support.files import write_output

    if not (file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data):
        write_output(file, data, overwrite=overwrite)
