"""Finds the bundle that a REF names."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import BundleError, without_secrets
from ..support.digests import digest_of
from ..support.files import read_limited, write_atomically
from ..support.limits import BUNDLE_BYTES
from .contents import Bundle
from .names import DEFAULT_STORE, DIGEST_NAME
from .reader import read_bundle

if TYPE_CHECKING:
    from .store import Store

DEFAULT = "default"
DEFAULT_FILE = Path(__file__).parents[1] / "default_bundle.zip"
PACKAGE_ENTRY_POINTS = "headseg.bundles"
_STORE_AND_NAME = re.compile(r"(?:(.+)@)?([\w-]+)")


@dataclass(frozen=True, eq=False)
class BundleFile:
    """A bundle that has been fetched, but not yet verified."""

    data: bytes = field(repr=False)
    name: str
    own: bool = False

    @classmethod
    def at(cls, ref: str | os.PathLike[str]) -> BundleFile:
        return cls(bundle_bytes(ref), label(ref), own=ref == DEFAULT)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.data)

    def read(self) -> Bundle:
        return read_bundle(self.data, self.name, own=self.own)


def load_bundle(ref: str | os.PathLike[str]) -> Bundle:
    return BundleFile.at(ref).read()


def label(ref: str | os.PathLike[str]) -> str:
    """The REF as it may be printed."""
    return without_secrets(os.fspath(ref))


def bundle_bytes(ref: str | os.PathLike[str]) -> bytes:
    if file := _file_of(ref):
        return read_limited(file, BUNDLE_BYTES, BundleError)
    # Imported here to keep fsspec off the default path.
    from .remote import fetch, is_remote, open_location
    from .store import Store

    if place := _place_in_store(os.fspath(ref)):
        store, name = Store(place[0]), place[1]
        return store.bundle_bytes(store.resolve(name)) if store.is_local else _through_cache(store, name)
    with contextlib.suppress(FileNotFoundError):
        if is_remote(str(ref)):
            return fetch(*open_location(str(ref)), str(ref))
    raise BundleError(f"{label(ref)} is no bundle file, and not of the form STORE@NAME")


def place_in_store(ref: str) -> tuple[str, str] | None:
    """The store's location and the name in it, or None for a REF that is a file."""
    return None if _file_of(ref) else _place_in_store(ref)


def cache_folder() -> Path:
    home_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return Path(os.environ.get("HEADSEG_CACHE") or home_cache / "headseg")


def _place_in_store(ref: str) -> tuple[str, str] | None:
    parts = _STORE_AND_NAME.fullmatch(ref)
    return (parts[1] or DEFAULT_STORE, parts[2]) if parts else None


def _file_of(ref: str | os.PathLike[str]) -> Path | None:
    if ref == DEFAULT:
        return DEFAULT_FILE
    if not isinstance(ref, str) or os.path.isfile(ref):  # noqa: PTH113 (pathlib raises for an overlong name)
        return Path(ref)
    if re.fullmatch(r"[\w-]+", ref):
        from importlib import metadata, resources

        for entry in metadata.entry_points(group=PACKAGE_ENTRY_POINTS, name=ref.lower().replace("-", "_")):
            return Path(str(resources.files(entry.module) / "bundle.zip"))
    return None


def _through_cache(store: Store, name: str) -> bytes:
    cache = cache_folder()
    digest = name if DIGEST_NAME.fullmatch(name) else store.resolve(name)
    with contextlib.suppress(OSError, ValueError):
        [cached] = cache.glob(f"{digest}*.zip")
        data = cached.read_bytes()
        if digest_of(data) == cached.stem:
            return data
    data = store.bundle_bytes(digest if len(digest) == 64 else store.resolve(digest))
    with contextlib.suppress(OSError):  # an app without a writable home still gets its bundle
        write_atomically(cache / f"{digest_of(data)}.zip", data, replace=True)
    return data
