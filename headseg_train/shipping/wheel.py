"""A bundle as a wheel that cuts heads out by itself, and that `Segmenter.load` finds by name."""

import base64
import hashlib
import keyword
import re
import sys
from pathlib import Path

import headseg_runtime
from headseg_runtime.bundle.refs import PACKAGE_ENTRY_POINTS
from headseg_runtime.errors import SettingsError

from ..registry.packing import zipped
from ..registry.transfer import LocatedBundle
from .naming import checked_version
from .notices import notices
from .packed_model import packed_model
from .single_file import why_not_exportable

_TAKEN = {
    "default",
    "none",
    "latest",
    "headseg",
    "headseg_runtime",
    "headseg_train",
    "numpy",
    "pillow",
    "onnxruntime",
    *sys.stdlib_module_names,
}
# As in pyproject.toml, which a test holds them to.
_PYTHON, _REQUIREMENTS = ">=3.14", ("numpy>=2.5.5", "pillow>=13.1", "onnxruntime>=1.28")
# The runtime's modules that the wheel holds a copy of. They import only each other and the wheel's requirements.
_SHARED = (
    "choices",
    "composing/background",
    "composing/options",
    "composing/presets",
    "errors",
    "image/decoding",
    "image/metadata",
    "image/points",
    "parts",
    "support/files",
    "support/limits",
    "support/quiet_onnxruntime",
)


def make_wheel(found: LocatedBundle, name: str, version: str | None) -> tuple[str, str, bytes]:
    """The name to load it by, the file's name, and its bytes."""
    module = name.lower().replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", module) or module in _TAKEN or keyword.iskeyword(module):
        raise SettingsError(f"--name {name!r} is taken, or no package name; try one like acme_heads")
    version = checked_version(version, found, numbers=1)
    info = f"{module}-{version}.dist-info"
    legal = notices(found.bundle)
    files = {f"{module}/{path}": content for path, content in ({"bundle.zip": found.data} | legal).items()}
    files |= {f"{info}/licenses/{path}": content for path, content in legal.items()}
    fields = [f"Name: {module}", f"Version: {version}", "Summary: A headseg bundle"]
    fields += [f"License-File: {path}" for path in legal]
    entry_points = f"[{PACKAGE_ENTRY_POINTS}]\n{module} = {module}\n"
    if why_not_exportable(found.bundle):
        # headseg is no requirement, or pip would look for that name in a public index.
        files[f"{module}/__init__.py"] = f'"""A headseg bundle: Segmenter.load("{module}")."""\n'.encode()
    else:
        files |= {f"{module}/{path}": text.encode() for path, text in _code(module).items()}
        files[f"{module}/heads.onnx"] = packed_model(found.bundle, for_npm=False)
        fields += [f"Requires-Python: {_PYTHON}", *(f"Requires-Dist: {name}" for name in _REQUIREMENTS)]
        entry_points += f"\n[pyinstaller40]\nhook-dirs = {module}._pyinstaller:hook_folders\n"
    texts = {
        "METADATA": "\n".join(
            ["Metadata-Version: 2.4", *fields, "Description-Content-Type: text/markdown", "", found.bundle.card]
        ),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: headseg\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": entry_points,
    }
    files |= {f"{info}/{path}": text.encode() for path, text in texts.items()}
    record = [f"{path},sha256={_record_hash(content)},{len(content)}\n" for path, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return module, f"{module}-{version}-py3-none-any.whl", zipped(files)


def _code(module: str) -> dict[str, str]:
    runtime = Path(headseg_runtime.__file__).parent
    code = {f"_headseg/{name}.py": (runtime / f"{name}.py").read_text(encoding="utf-8") for name in _SHARED}
    code |= {f"{path.rpartition('/')[0]}/__init__.py": "" for path in code}
    for path in sorted(Path(__file__).with_name("pip").glob("*.py")):
        code[path.name] = path.read_text(encoding="utf-8").replace("from headseg_runtime", "from ._headseg")
    # PyInstaller packs only the code, unless a hook names the rest.
    hook = f'datas = collect_data_files("{module}", excludes=["bundle.zip"])'
    return code | {
        "py.typed": "",
        "_pyinstaller/__init__.py": "def hook_folders():\n    return list(__path__)\n",
        f"_pyinstaller/hook-{module}.py": f"from PyInstaller.utils.hooks import collect_data_files\n\n{hook}\n",
    }


def _record_hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
