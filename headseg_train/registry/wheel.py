"""A bundle as a wheel that `Segmenter.load` finds by name."""

import base64
import hashlib
import keyword
import re
import sys

from headseg_runtime.bundle.refs import PACKAGE_ENTRY_POINTS
from headseg_runtime.errors import SettingsError

from .packing import zipped
from .transfer import Found

_TAKEN = {"default", "none", "latest", "headseg", "headseg_runtime", "headseg_train", *sys.stdlib_module_names}


def make_wheel(found: Found, name: str, version: str | None) -> tuple[str, str, bytes]:
    """The name to load it by, the file's name, and its bytes."""
    module = name.lower().replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", module) or module in _TAKEN or keyword.iskeyword(module):
        raise SettingsError(f"--name {name!r} is taken, or no package name; try one like acme_heads")
    if version is None:
        # The digest tells apart two stores' versions of one number. A letter keeps pip from reading it as a number.
        version = f"{(found.version or 'v0')[1:]}+d{found.bundle.digest[:12]}"
    elif not re.fullmatch(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*))*", version):
        raise SettingsError(f"--version must be numbers and dots, such as 1.2.0, not {version!r}")

    info = f"{module}-{version}.dist-info"
    # No Requires-Dist: the app brings its own headseg, and pip must not look for that name in a public index.
    texts = {
        f"{module}/__init__.py": f'"""A headseg bundle: Segmenter.load("{module}")."""\n',
        f"{info}/METADATA": (
            f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\nSummary: A headseg bundle\n"
            f"Description-Content-Type: text/markdown\n\n{found.bundle.card}"
        ),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: headseg\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[{PACKAGE_ENTRY_POINTS}]\n{module} = {module}\n",
    }
    files = {f"{module}/bundle.zip": found.data} | {path: text.encode() for path, text in texts.items()}
    record = [f"{path},sha256={_record_hash(content)},{len(content)}\n" for path, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return module, f"{module}-{version}-py3-none-any.whl", zipped(files)


def _record_hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
