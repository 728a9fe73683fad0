"""The trainer's own refusals."""

from headseg_runtime.errors import HeadsegError


class AnnotationError(HeadsegError):
    """One or more annotations cannot be used."""


class SettingsError(HeadsegError):
    """headseg.toml, or an option, cannot be used."""


class GateError(HeadsegError):
    """The version failed its latest gate."""
