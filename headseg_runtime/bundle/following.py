"""Follows an alias in a store as it moves from one bundle to another."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress

from ..errors import HeadsegError, describe_failure
from .names import DIGEST_NAME, VERSION_NAME
from .refs import BundleFile, label, place_in_store
from .store import Store

# In seconds between two looks. A remote store charges for each.
_LOCAL_PAUSE, _REMOTE_PAUSE = 1, 5
# In seconds. A bundle that failed may have been half copied, so it is tried again, but less and less often.
_LONGEST_RETRY = 60

log = logging.getLogger(__name__)


class Follower:
    """`adopt` gets each new bundle, and may refuse it with a HeadsegError. A REF that is no alias never moves."""

    def __init__(self, ref: str, digest: str, adopt: Callable[[BundleFile], None]) -> None:
        self.label = label(ref)
        self.problem: str | None = None
        self._place = place_in_store(ref)
        self._digest, self._adopt = digest, adopt
        # The digest that failed last, when it first did, and when it is tried again.
        self._failed, self._failed_since, self._retry_at = "", 0.0, 0.0

    @contextmanager
    def following(self) -> Iterator[None]:
        done = threading.Event()
        if self._place and not any(fixed.fullmatch(self._place[1]) for fixed in (VERSION_NAME, DIGEST_NAME)):
            # A daemon, since a store that hangs must not hold up the exit.
            threading.Thread(
                target=self._follow, args=(Store(self._place[0]), self._place[1], done), daemon=True
            ).start()
        try:
            yield
        finally:
            done.set()

    def _follow(self, store: Store, alias: str, done: threading.Event) -> None:
        with suppress(CancelledError):
            while not done.wait(_LOCAL_PAUSE if store.is_local else _REMOTE_PAUSE):
                try:
                    self._look(store, alias, done)
                except (HeadsegError, OSError) as error:
                    if self.problem != (problem := describe_failure(error)) and not done.is_set():
                        log.warning("Keeping %s: %s", self._digest[:12], problem)
                    self.problem = problem

    def _look(self, store: Store, alias: str, done: threading.Event) -> None:
        digest, now = store.resolve(alias), time.monotonic()
        if digest != self._digest:
            if digest != self._failed:
                self._failed, self._failed_since = digest, now
            elif now < self._retry_at:
                return
            self._retry_at = now + min(now - self._failed_since, _LONGEST_RETRY)
            bundle = BundleFile(store.bundle_bytes(digest), f"{store}@{digest[:12]}")
            if done.is_set():
                return
            self._adopt(bundle)
            log.info("Switched from %s to %s", self._digest[:12], digest[:12])
        self._digest, self._failed, self.problem = digest, "", None
