"""Takes bundles apart and puts them together again."""

import hashlib
import json
import zipfile

from headseg_train.registry.packing import zipped


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, members=None, **fields):
    """With matching hashes, as a careful forger would leave it."""
    files = members_of(path) | (members or {})
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
    manifest = json.loads(files["manifest.json"]) | {"members": hashes} | fields
    return zipped(files | {"manifest.json": json.dumps(manifest).encode()})
