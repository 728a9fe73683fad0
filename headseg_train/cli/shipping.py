"""Commands that take a bundle elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from headseg_runtime.bundle.names import DEFAULT_STORE
from headseg_runtime.cli.base import Json, Overwrite

from .options import Force, Ref, StoreOption, WithNames, exit_if_a_gate_refuses, report_one


@exit_if_a_gate_refuses()
def export(ref: Ref, file: Path, overwrite: Overwrite = False, force: Force = False, as_json: Json = False) -> None:
    """Write a bundle to a file or, if its name ends in .onnx, the whole pipeline as one ONNX graph."""
    from ..registry.transfer import find

    found = find(ref)
    found.gate_log.refuse_if_failed(force=force)
    data = found.data
    if file.suffix.lower() == ".onnx":
        from ..shipping.single_file import single_file

        data = single_file(found.bundle)
    _write(file, data, overwrite)
    report_one({"file": str(file), "digest": found.bundle.digest}, f"Wrote {file}", as_json)


@exit_if_a_gate_refuses()
def package(
    ref: Ref,
    name: Annotated[str, typer.Option(help="The package's name, which loads the bundle.")] = "headseg_bundle",
    version: Annotated[str | None, typer.Option(help="By default the store's, with the digest.")] = None,
    npm: Annotated[bool, typer.Option("--npm", help="Build a package for Node and browsers instead.")] = False,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR")] = Path("dist"),
    overwrite: Overwrite = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Build a wheel that an app installs and loads by name."""
    from ..registry.transfer import find
    from ..shipping.single_file import why_not_exportable
    from ..shipping.tarball import make_tarball
    from ..shipping.wheel import make_wheel

    found = find(ref)
    found.gate_log.refuse_if_failed(force=force)
    if npm:
        file_name, data = make_tarball(found, name, version)
        usage = f'Install it with npm, then: import {{ cutout }} from "{name}"'
    else:
        name, file_name, data = make_wheel(found, name, version)
        usage = f'Install it with pip, then: {name}.cutout("photo.jpg")'
        if reason := why_not_exportable(found.bundle):
            usage = f'Install it beside headseg, then: Segmenter.load("{name}")\nIt cannot work alone, since {reason}.'
    _write(out / file_name, data, overwrite)
    report_one({"file": str(out / file_name), "name": name}, f"Wrote {out / file_name}\n{usage}", as_json)


@exit_if_a_gate_refuses()
def push(
    ref: Ref,
    store: Annotated[str, typer.Argument(metavar="STORE")],
    with_names: WithNames = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Copy a version, and the alias that REF names, to another store."""
    from ..registry import aliases
    from ..registry.transfer import find
    from ..registry.writable_store import WritableStore

    found, target = find(ref), WritableStore(store)
    version, is_new = aliases.push(found, target, with_names=with_names, force=force)
    fields = {"version": version, "digest": found.bundle.digest, "new": is_new, "alias": found.alias}
    alias = f", and is its {found.alias}" if found.alias else ""
    report_one(fields, f"{found.bundle.digest[:12]} is {version} of {target}{alias}", as_json)


def pull(
    ref: Ref,
    store: StoreOption = DEFAULT_STORE,
    with_names: WithNames = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Copy a version, and the alias that REF names, from another store."""
    push(ref, store, with_names, force, as_json)


def _write(file: Path, data: bytes, overwrite: bool) -> None:
    from headseg_runtime.support.files import write_output

    if not (file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data):
        write_output(file, data, overwrite=overwrite)
