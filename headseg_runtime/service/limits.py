"""What the service allows, in a module that `--help` can import quickly."""

from dataclasses import dataclass

from ..support.limits import MEGABYTE

# A worker clears so many small photos in well under a second.
_WAITING_PER_WORKER = 16
# Of the largest size: one at work, one answered, and two on their way in.
_UPLOADS_PER_WORKER = 4
# In seconds. A live connection on a poor network is not silent for longer.
_PATIENCE = 10


@dataclass(frozen=True)
class Limits:
    workers: int = 1
    upload_megabytes: int = 50
    megapixels: int = 65
    """Enough for the 64 that phones advertise."""
    seconds: int = 30
    """Of work on one request."""
    memory_megabytes: int = 2000
    """Of one worker."""

    @property
    def upload_bytes(self) -> int:
        return self.upload_megabytes * MEGABYTE

    @property
    def held_bytes(self) -> int:
        """Of all uploads and unsent answers together."""
        return _UPLOADS_PER_WORKER * self.workers * self.upload_bytes

    @property
    def waiting(self) -> int:
        """How many requests may wait for a worker."""
        return _WAITING_PER_WORKER * self.workers

    @property
    def patience(self) -> int:
        """The seconds that the service waits for a silent client, and a request for a worker."""
        return min(_PATIENCE, self.seconds)
