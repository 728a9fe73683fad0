"""The server's hold on one worker process. Unlike a thread, it can be ended, and it crashes alone."""

import asyncio
import logging
import pickle
import struct
import sys
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from ..bundle.refs import BundleFile
from ..errors import BundleError
from ..support.limits import MEGABYTE
from .api import DIGEST_HEADER
from .limits import Limits
from .messages import Answer, Call, Code, Refusal

LENGTH = struct.Struct("!Q")
# In seconds. A worker can fill about 100 MB in this time, and most requests are done before the first look.
_WATCH_EVERY = 0.05
# In seconds. A start takes about one, so a bundle that takes longer has a network that never ends.
_LONGEST_START = 120

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, process: asyncio.subprocess.Process, bundle: BundleFile, limits: Limits) -> None:
        self.bundle = bundle
        self._process = process
        self._limits = limits
        self._is_stopped = False

    @classmethod
    async def start(cls, bundle: BundleFile, limits: Limits) -> Worker:
        """Raises a BundleError unless the process has verified and loaded the bundle."""
        # -P keeps the working folder's modules out, and a group of its own keeps the terminal's Ctrl+C out.
        command, pipe = [sys.executable, "-P", "-m", f"{__package__}.working"], asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, process_group=0)
        worker = cls(process, bundle, limits)
        try:
            async with asyncio.timeout(_LONGEST_START):
                refusal = await worker._ask((bundle, limits))
        except TimeoutError, EOFError, ConnectionError:
            refusal = BundleError(f"{bundle.name}: the worker ended or hung while it loaded this bundle")
        except asyncio.CancelledError:
            await worker.ended()
            raise
        if refusal:
            await worker.ended()
            raise refusal
        return worker

    @property
    def is_alive(self) -> bool:
        return not self._is_stopped and self._process.returncode is None

    async def answer(self, call: Call) -> Answer:
        """The worker is ended if the call takes too much time or memory."""
        asking, deadline = asyncio.create_task(self._ask(call)), time.monotonic() + self._limits.seconds
        try:
            while not (await asyncio.wait([asking], timeout=_WATCH_EVERY))[0]:
                if time.monotonic() > deadline:
                    raise _too_costly(f"{self._limits.seconds} s", "--timeout")
                if self._megabytes() > self._limits.memory_megabytes:
                    raise _too_costly(f"{self._limits.memory_megabytes} MB of memory", "--max-memory")
            answer = asking.result()
        except EOFError, ConnectionError:
            log.error("A worker ended in the middle of a request, with status %s", await self.ended())
            raise Refusal(Code.failed, "the worker ended in the middle of this request") from None
        except BaseException:
            asking.cancel()
            self.stop()
            raise
        return replace(answer, headers=answer.headers | {DIGEST_HEADER: self.bundle.digest})

    def stop(self) -> None:
        self._is_stopped = True
        with suppress(ProcessLookupError):
            self._process.kill()

    async def ended(self) -> int:
        return await self._process.wait()

    async def _ask(self, message: object) -> Any:
        calls, answers = self._process.stdin, self._process.stdout
        assert calls and answers
        try:
            calls.write(pickle.dumps(message))
            [length] = LENGTH.unpack(await answers.readexactly(LENGTH.size))
            return pickle.loads(await answers.readexactly(length))
        except asyncio.CancelledError:
            # Its answer would be taken for that of the next call.
            self.stop()
            raise

    def _megabytes(self) -> float:
        try:
            return psutil.Process(self._process.pid).memory_info().rss / MEGABYTE
        except psutil.NoSuchProcess:
            return 0


def _too_costly(allowance: str, option: str) -> Refusal:
    log.warning("A request took more than %s, so its worker was ended; %s sets that limit", allowance, option)
    return Refusal(Code.too_costly, f"the work takes more than {allowance}; send a smaller photo, or ask for less")
