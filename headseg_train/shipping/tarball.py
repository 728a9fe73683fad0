"""A bundle as a package that `npm install` takes."""

import gzip
import io
import json
import re
import tarfile
from pathlib import Path

from headseg_runtime.errors import SettingsError

from ..registry.transfer import LocatedBundle
from .naming import checked_version
from .notices import LICENCE, notices
from .packed_model import packed_model
from .single_file import require_exportable

_FILES = Path(__file__).with_name("npm")


def make_tarball(found: LocatedBundle, name: str, version: str | None) -> tuple[str, bytes]:
    """The file's name and its bytes."""
    if not re.fullmatch(r"(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]{0,200}", name):
        raise SettingsError(f"--name {name!r} is no npm package name; try one like acme-heads")
    require_exportable(found.bundle)
    version = checked_version(version, found, numbers=3)
    if version.count(".") > 2:
        raise SettingsError(f"--version must have at most three numbers for npm, not {version!r}")
    manifest = {
        "name": name,
        "version": version,
        "description": "Cuts heads out of photos and videos. Made by headseg.",
        "license": f"SEE LICENSE IN {LICENCE}",
        "type": "module",
        "types": "./index.d.ts",
        "exports": {".": {"types": "./index.d.ts", "default": "./index.js"}, "./heads.onnx": "./heads.onnx"},
        # Or a bundler takes the build for GPUs, which is twice as large.
        "browser": {"onnxruntime-web": "onnxruntime-web/wasm"},
        "engines": {"node": ">=26"},
        "dependencies": {"onnxruntime-web": "^1.31.1"},
    }
    files = {"package.json": json.dumps(manifest, indent=2).encode(), "README.md": found.bundle.card.encode()}
    files |= notices(found.bundle)
    files |= {path.name: path.read_bytes() for path in sorted(_FILES.iterdir())} | {
        "heads.onnx": packed_model(found.bundle, for_npm=True)
    }
    files["files.js"] = files["files.js"].replace(b"PACKAGE_NAME", name.encode())
    # A scoped package lies one folder deeper.
    files["example.html"] = files["example.html"].replace(b"../", b"../" * (1 + name.count("/")))
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return f"{name.lstrip('@').replace('/', '-')}-{version}.tgz", gzip.compress(stream.getvalue(), mtime=0)
