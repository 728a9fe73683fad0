"""The versions of packages."""

import re

from headseg_runtime import __version__
from headseg_runtime.bundle.refs import DEFAULT
from headseg_runtime.errors import SettingsError

from ..registry.transfer import LocatedBundle


def checked_version(given: str | None, found: LocatedBundle, *, numbers: int) -> str:
    """With at least this many numbers. By default it is the bundle's own, and the digest after a plus."""
    if given is not None and not re.fullmatch(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*))*", given):
        raise SettingsError(f"--version must be numbers and dots, such as 1.2.0, not {given!r}")
    version = given or _own_version(found)
    version += ".0" * (numbers - 1 - version.count("."))
    # The digest tells apart two stores' versions of one number. A letter keeps pip from reading it as a number.
    return version if given else f"{version}+d{found.bundle.digest[:12]}"


def _own_version(found: LocatedBundle) -> str:
    if found.version:
        return found.version.removeprefix("v")
    if found.ref == DEFAULT:
        return __version__
    raise SettingsError(
        "a bundle outside a store has no version by which pip or npm could tell that it is newer; "
        "give --version, such as --version 1.2.0"
    )
