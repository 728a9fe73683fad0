"""Moves bundles between stores, and checks a whole store."""

from dataclasses import dataclass

from headseg_runtime.bundle import refs
from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.bundle.reader import read_bundle
from headseg_runtime.bundle.store import DIGEST_NAME, LATEST, VERSION_NAME, record_key
from headseg_runtime.errors import BundleError, StoreError

from .writable_store import FileNames, WritableStore


@dataclass(frozen=True)
class Found:
    """A verified bundle, and where a REF found it."""

    data: bytes
    bundle: Bundle
    store: WritableStore | None
    alias: str | None

    @property
    def version(self) -> str | None:
        return self.store.version_of(self.bundle.digest) if self.store else None

    @property
    def file_names(self) -> FileNames:
        return self.store.file_names(self.bundle.digest) if self.store else FileNames()


def find(ref: str) -> Found:
    """Reads the store itself, never the cache, since its state is what the trainer's commands are about."""
    store, alias = None, None
    if place := refs.place_in_store(ref):
        store, name = WritableStore(place[0]), place[1]
        data = store.bundle_bytes(store.resolve(name))
        alias = None if VERSION_NAME.fullmatch(name) or DIGEST_NAME.fullmatch(name) else name
    else:
        data = refs.bundle_bytes(ref)
    return Found(data, read_bundle(data, refs.label(ref)), store, alias)


def copy_to(found: Found, store: WritableStore, *, with_alias: bool = True) -> tuple[str, bool]:
    """The version there, and whether it is new. Moves the alias that the REF named, and no other but `latest`."""
    version, is_new = store.add(found.data, found.bundle.manifest.fingerprint, found.file_names)
    # Also for the newest version, so that a second try completes a copy that was interrupted here.
    if version == f"v{len(store.versions())}" and not any(
        move.digest == found.bundle.digest for move in store.moves(LATEST)
    ):
        store.point(LATEST, found.bundle.digest, "copy")
    if found.alias and with_alias:
        store.point(found.alias, found.bundle.digest, "copy")
    return version, is_new


def store_problems(store: WritableStore) -> list[str]:
    store.resolve("v1")
    problems = []
    versions = store.versions()
    for number, version in enumerate(versions, 1):
        try:
            read_bundle(store.bundle_bytes(version.digest), f"{store}@v{number}")
            store.file_names(version.digest)
        except (BundleError, StoreError) as error:
            problems.append(f"v{number}: {error}")
    counts = {"versions": len(versions)}
    digests = {version.digest for version in versions}
    for alias in sorted({*store.aliases(), *store.entries("aliases")}):
        moves = store.moves(alias)
        counts[f"aliases/{alias}"] = len(moves)
        problems += [
            f"{alias} names {move.digest}, which has no version" for move in moves if move.digest not in digests
        ]
    for folder, count in counts.items():
        if any(
            name.endswith(".json") and f"{folder}/{name}" > record_key(folder, count) for name in store.entries(folder)
        ):
            problems.append(f"the record {record_key(folder, count + 1)} is missing, which hides the later ones")
    return problems
