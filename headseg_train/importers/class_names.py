"""The side files in which tools name their classes."""

import re
from pathlib import Path

import yaml

from headseg_runtime.errors import AnnotationError
from headseg_runtime.support.limits import MEGABYTE

from ..text_files import read_text

_FILES = re.compile(
    r"(class_names|label_names|_?classes|labels|labelmap|label_colors|class_dict)\.(txt|csv)|obj\.names|.*\.ya?ml"
)
_NUMBER, _APART = r"(\d{1,5})", r"\s*[,;:\s]\s*"
_COLOR = _APART.join([r"(\d{1,3})"] * 3)


def class_names(folder: Path, top: Path) -> dict[str, str]:
    """By number, or by colour as #rrggbb. From the nearest file in `folder` or above it, up to `top`."""
    for place in (place for place in (folder, *folder.parents) if place.is_relative_to(top)):
        for file in sorted(place.glob("*.*")):
            if _FILES.fullmatch(file.name.lower()) and (names := _read(file)):
                return names
    return {}


def _read(file: Path) -> dict[str, str]:
    text = read_text(file, MEGABYTE, AnnotationError)
    if file.suffix.lower() in (".yaml", ".yml"):
        return _from_yaml(text, file)
    lines = [line.replace('"', "").strip().rstrip(",;") for line in text.splitlines() if not line.startswith("#")]
    keyed = dict(filter(None, map(_keyed, lines)))
    # A plain list counts from 0. labelme's labels.txt begins with the class -1.
    listed = [line for line in lines if line and line != "__ignore__"]
    return keyed or {str(number): name for number, name in enumerate(listed)}


def _keyed(line: str) -> tuple[str, str] | None:
    """CVAT writes `name:r,g,b::`, CamVid `r g b name` or `name,r,g,b`, and Roboflow `number, name`."""
    if found := re.fullmatch(rf"(\D.*?)\s*[:,;]\s*{_COLOR}(?::.*)?", line):
        return "#" + "".join(f"{int(level):02x}" for level in found.groups()[1:]), found[1]
    if found := re.fullmatch(rf"{_COLOR}{_APART}(\D.*)", line):
        return "#" + "".join(f"{int(level):02x}" for level in found.groups()[:3]), found[4]
    if found := re.fullmatch(rf"{_NUMBER}{_APART}(\D.*)", line):
        return str(int(found[1])), found[2]
    return None


def _from_yaml(text: str, file: Path) -> dict[str, str]:
    try:
        fields = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise AnnotationError(f"{file}: not valid YAML: {error}") from error
    names = fields.get("names") if isinstance(fields, dict) else None
    pairs = names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else [])
    return {str(number): str(name) for number, name in pairs if isinstance(name, str | int)}
