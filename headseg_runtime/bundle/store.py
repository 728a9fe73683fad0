"""Reads a store: bundles named by digest, and numbered records that never change.

Records are numbered from 1 without gaps, so the newest is found by probing, and a store can be read from a
web server that lists no folders.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar

import fsspec
from pydantic import BaseModel, ValidationError

from ..errors import DamagedBundleError, HeadsegError, StoreError, without_secrets
from ..support.limits import BUNDLE_BYTES, MEGABYTE
from .archive import digest_of
from .manifest import Digest

DEFAULT_STORE = "artifacts"
LATEST = "latest"
VERSION_NAME = re.compile(r"v([1-9][0-9]{0,7})")
DIGEST_NAME = re.compile(r"[0-9a-f]{8,64}")
ALIAS_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")

Action = Literal["build", "promote", "rollback", "copy"]


class VersionRecord(BaseModel):
    digest: Digest
    fingerprint: Digest
    time: str


class AliasMove(BaseModel):
    digest: Digest
    action: Action
    back: int
    """The number of the move that a rollback returns to; 0 for none."""
    time: str


Record = TypeVar("Record", VersionRecord, AliasMove)


def is_remote(location: str) -> bool:
    return "://" in location and not location.startswith("file://")


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Turns a file system's failure into a StoreError. A missing or existing file is the caller's to judge."""
    try:
        yield
    except (HeadsegError, FileNotFoundError, FileExistsError):
        raise
    except ImportError as error:
        extra = "http" if location.startswith("http") else "s3"
        needs = f"this kind of address needs the `{extra}` extra: pip install 'headseg[{extra}]'"
        raise StoreError(f"{without_secrets(location)}: {needs}") from error
    except Exception as error:  # each of fsspec's back ends has errors of its own
        raise StoreError(without_secrets(f"{location}: {error or type(error).__name__}")) from error


def open_location(location: str) -> tuple[fsspec.AbstractFileSystem, str]:
    with reaching(location):
        if "://" not in location:
            return fsspec.filesystem("file"), os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111
        # A cached listing would hide what other writers add.
        return fsspec.url_to_fs(location, use_listings_cache=False)


def fetch(fs: fsspec.AbstractFileSystem, path: str, location: str) -> bytes:
    """Raises FileNotFoundError only if the file system says that there is no such file."""
    with reaching(location):
        try:
            with fs.open(path, "rb", block_size=0 if "http" in fs.protocol else None) as file:
                data = b""
                while len(data) <= BUNDLE_BYTES and (chunk := file.read(8 * MEGABYTE)):
                    data += chunk
        except FileNotFoundError as error:
            # fsspec reports every failed HTTP request as a missing file.
            if "http" in fs.protocol and error.__cause__ and getattr(error.__cause__, "status", None) != 404:
                raise error.__cause__ from None
            raise
    if len(data) > BUNDLE_BYTES:
        raise StoreError(f"{without_secrets(location)}: a file is over the size limit of {BUNDLE_BYTES // MEGABYTE} MB")
    return data


class Store:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = os.fspath(location)
        self.fs, root = open_location(self.location)
        self.root = root.rstrip("/")

    def __str__(self) -> str:
        return without_secrets(self.location)

    def resolve(self, name: str) -> str:
        """The digest behind a version, an alias or the start of a digest."""
        record: VersionRecord | AliasMove | None = None
        if number := VERSION_NAME.fullmatch(name):
            record = self._record(VersionRecord, "versions", int(number[1]))
        elif DIGEST_NAME.fullmatch(name):
            digests = {version.digest for version in self.versions() if version.digest.startswith(name)}
            if len(digests) > 1:
                raise StoreError(f"{self} has several digests that start with {name}")
            if digests:
                return digests.pop()
        elif ALIAS_NAME.fullmatch(name):
            record = self.move(name, self.move_count(name))
        if record is None:
            empty = self._record(VersionRecord, "versions", 1) is None
            raise StoreError(f"there is no store at {self}, or it is empty" if empty else f"{self} has no {name!r}")
        return record.digest

    def versions(self) -> list[VersionRecord]:
        """Version n is at index n - 1."""
        return self._records(VersionRecord, "versions")

    def moves(self, alias: str) -> list[AliasMove]:
        return self._records(AliasMove, f"aliases/{alias}")

    def move(self, alias: str, number: int) -> AliasMove | None:
        return self._record(AliasMove, f"aliases/{alias}", number) if number else None

    def move_count(self, alias: str) -> int:
        present, absent = 0, 1
        while self.move(alias, absent):
            present, absent = absent, 2 * absent
        while absent - present > 1:
            middle = (present + absent) // 2
            present, absent = (middle, absent) if self.move(alias, middle) else (present, middle)
        return present

    def bundle_bytes(self, digest: str) -> bytes:
        data = self.read(f"bundles/{digest}.zip")
        if data is None:
            raise StoreError(f"{self} has no bundle {digest}")
        if digest_of(data) != digest:
            raise DamagedBundleError(
                f"{self}@{digest[:12]} is a damaged bundle: it was changed or cut off, and does not match its digest"
            )
        return data

    def read(self, key: str) -> bytes | None:
        try:
            return fetch(self.fs, f"{self.root}/{key}", self.location)
        except FileNotFoundError:
            return None

    def _record(self, kind: type[Record], folder: str, number: int) -> Record | None:
        key = record_key(folder, number)
        data = self.read(key)
        try:
            return None if data is None else kind.model_validate_json(data)
        except ValidationError as error:
            raise StoreError(f"{self}: the record {key} is damaged") from error

    def _records(self, kind: type[Record], folder: str) -> list[Record]:
        records: list[Record] = []
        while record := self._record(kind, folder, len(records) + 1):
            records.append(record)
        return records


def record_key(folder: str, number: int) -> str:
    return f"{folder}/{number:08d}.json"
