"""Every refusal is one of these, with a message for the person who ran the command."""

import re


def without_secrets(text: str) -> str:
    """Drops the passwords and queries of URLs, since messages end up in CI logs."""
    return re.sub(r"(://[^?\s]*)\?\S*", r"\1", re.sub(r"://[^/\s]*:[^/\s]*@", "://", text))


class HeadsegError(Exception):
    """Bad input of any kind."""


class PhotoError(HeadsegError):
    """The photo cannot be read."""


class NoFaceError(HeadsegError):
    """The photo shows no face, or no head at the given eyes."""


class ArgumentError(HeadsegError, ValueError):
    """An argument, such as the eyes or a method, cannot be used."""


class AnnotationError(HeadsegError):
    """One or more annotations cannot be used."""


class SettingsError(HeadsegError):
    """headseg.toml, or an option, cannot be used."""


class BundleError(HeadsegError):
    """The bundle cannot be loaded."""


class DamagedBundleError(BundleError):
    """A headseg bundle that was changed or cut off."""


class ForeignBundleError(BundleError):
    """A file that is no headseg bundle."""


class NewerBundleError(BundleError):
    """A bundle in a format that only a later headseg reads."""


class GateError(HeadsegError):
    """The version failed its latest gate."""


class StoreError(HeadsegError):
    """The store cannot be read or written, or lacks the name."""


def describe_failure(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
