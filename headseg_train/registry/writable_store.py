"""Adds to a store. Every write creates one whole file if it is absent, so writers need no lock."""

import re
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.bundle.store import (
    ALIAS_NAME,
    DIGEST_NAME,
    LATEST,
    Action,
    AliasMove,
    Store,
    VersionRecord,
    is_remote,
    reaching,
    record_key,
)
from headseg_runtime.errors import StoreError
from headseg_runtime.support.files import write_atomically


class FileNames(BaseModel):
    """What a version was built from. File names are often people's, so they stay out of the bundle."""

    annotations: dict[str, str] = {}
    """Each file's name, and the digest of it and its photo."""
    skipped: list[str] = []


class WritableStore(Store):
    def add(self, bundle: bytes, fingerprint: str, names: FileNames) -> tuple[str, bool]:
        """The bundle's version, and whether it is new. The record comes last, so it never points at nothing."""
        digest = digest_of(bundle)
        key = f"bundles/{digest}.zip"
        if not self._create(key, bundle):
            self._write(key, bundle, replace=True)  # what is there is damaged
        if names.annotations:
            self._create(f"names/{digest}.json", names.model_dump_json(indent=1).encode())
        record = VersionRecord(digest=digest, fingerprint=fingerprint, time=_now())
        while True:
            digests = [version.digest for version in self.versions()]
            if digest in digests:
                return f"v{digests.index(digest) + 1}", False
            if self._create(record_key("versions", len(digests) + 1), record.model_dump_json().encode()):
                return f"v{len(digests) + 1}", True

    def point(self, alias: str, digest: str, action: Action) -> None:
        """Records no move if the alias names that digest already."""
        while True:
            count = self.move_count(alias)
            current = self.move(alias, count)
            if current and current.digest == digest:
                return
            if self._append(alias, count, AliasMove(digest=digest, action=action, back=count, time=_now())):
                return

    def roll_back(self, alias: str) -> str:
        """Undoes the alias's last move that still stands, and gives the digest that it now names."""
        while True:
            count = self.move_count(alias)
            current = self.move(alias, count)
            if current is None:
                raise StoreError(f"{self} has no alias {alias!r}")
            earlier = self.move(alias, current.back)
            if earlier is None:
                raise StoreError(f"{self}@{alias} has nothing earlier to go back to")
            self.bundle_bytes(earlier.digest)
            move = AliasMove(digest=earlier.digest, action="rollback", back=earlier.back, time=_now())
            if self._append(alias, count, move):
                return earlier.digest

    def version_of(self, digest: str) -> str:
        digests = [version.digest for version in self.versions()]
        if digest not in digests:
            raise StoreError(f"{self} has no version with the digest {digest}")
        return f"v{digests.index(digest) + 1}"

    def file_names(self, digest: str) -> FileNames:
        try:
            return FileNames.model_validate_json(self.read(f"names/{digest}.json") or "{}")
        except ValidationError as error:
            raise StoreError(f"{self}: the record names/{digest}.json is damaged") from error

    def entries(self, folder: str) -> list[str]:
        if "http" in self.fs.protocol:
            return []  # many web servers refuse to list a folder
        try:
            with reaching(self.location):
                paths = self.fs.ls(f"{self.root}/{folder}", detail=False)
        except FileNotFoundError:
            return []
        return sorted(name for path in paths if not (name := PurePosixPath(path).name).startswith("."))

    def aliases(self) -> dict[str, str]:
        """Each alias's digest. A store on a web server shows `latest` alone."""
        names = sorted({LATEST, *filter(ALIAS_NAME.fullmatch, self.entries("aliases"))})
        return {name: move.digest for name in names if (move := self.move(name, self.move_count(name)))}

    def _append(self, alias: str, count: int, move: AliasMove) -> bool:
        return self._create(record_key(f"aliases/{alias}", count + 1), move.model_dump_json().encode())

    def _create(self, key: str, data: bytes) -> bool:
        """Whether the file now holds `data`; False if another writer's is there."""
        try:
            self._write(key, data, replace=False)
        except (FileExistsError, StoreError) as error:
            # S3 reports a lost race as a plain error, and a retry of our own write as a lost race.
            present = self.read(key)
            if present is None:
                raise StoreError(f"cannot write to {error}") from error
            return present == data
        return True

    def _write(self, key: str, data: bytes, *, replace: bool) -> None:
        path = f"{self.root}/{key}"
        if "http" in self.fs.protocol:
            raise StoreError(f"{self}: a store on a web server is read-only")
        try:
            with reaching(self.location):
                if is_remote(self.location):
                    self.fs.pipe_file(path, data, mode="overwrite" if replace else "create")
                else:
                    # fsspec's own local write is not atomic.
                    write_atomically(Path(path), data, replace=replace, durable=True)
        except FileNotFoundError as error:
            raise StoreError(f"{self}: {error}") from error


def check_alias_name(alias: str) -> None:
    reserved = alias in (LATEST, "default", "none") or DIGEST_NAME.fullmatch(alias) or re.fullmatch(r"v\d+", alias)
    if reserved or not ALIAS_NAME.fullmatch(alias):
        raise StoreError(
            f"{alias!r} cannot be an alias: use lower-case letters, digits, - and _, starting with a letter, "
            "and not `latest`, `default`, `none`, or a name that reads as a version or a digest"
        )


def _now() -> str:
    return datetime.now(UTC).isoformat()
