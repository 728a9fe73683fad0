"""The outlines that `init` writes."""

from functools import cache
from pathlib import Path

from headseg_runtime.labelme.document import Document, read_document

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the repository's annotations/ inside the package; an editable install does not.
FOLDER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent / "annotations"


def is_starter(document: Document) -> bool:
    return document.credit is not None and document.digest() in _digests()


@cache
def _digests() -> frozenset[str]:
    return frozenset(read_document(path).digest() for path in FOLDER.glob("*.json"))
