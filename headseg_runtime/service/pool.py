"""The workers of the bundle in use, and the queue of requests before them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ..bundle.refs import BundleFile
from ..errors import BundleError
from .limits import Limits
from .messages import Answer, Call, busy
from .worker import Worker

# In seconds. A machine that cannot start a process just now needs a moment.
_RESTART_PAUSE = 1

log = logging.getLogger(__name__)


class Pool:
    bundle: BundleFile

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._idle: asyncio.Queue[Worker] = asyncio.Queue()
        self._keepers: set[asyncio.Task[None]] = set()
        self._waiting = 0

    async def switch_to(self, bundle: BundleFile) -> None:
        """The old workers answer until all the new ones are ready, and go on if one of those fails."""
        workers: list[Worker] = []

        async def add() -> None:
            workers.append(await Worker.start(bundle, self._limits))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._limits.workers):
                    group.create_task(add())
        except BaseException as error:
            for worker in workers:
                worker.stop()
            raise error.exceptions[0] if isinstance(error, ExceptionGroup) else error from None
        self.bundle = bundle
        while not self._idle.empty():
            self._idle.get_nowait().stop()
        for worker in workers:
            self._keepers.add(keeper := asyncio.create_task(self._keep(worker)))
            keeper.add_done_callback(self._keepers.discard)

    def refuse_if_full(self) -> None:
        if self._waiting >= self._limits.waiting:
            raise busy("too many requests are waiting")

    async def answer(self, call: Call, hung_up: Callable[[], Awaitable[None]]) -> Answer:
        """The call leaves the queue if `hung_up` returns, since nobody wants its answer any more."""
        worker = await self._free_worker(hung_up)
        try:
            return await worker.answer(call)
        finally:
            self._offer(worker)

    async def _free_worker(self, hung_up: Callable[[], Awaitable[None]]) -> Worker:
        async def give_up() -> None:
            await hung_up()
            if not timeout.expired():
                timeout.reschedule(0)

        self.refuse_if_full()
        watching = asyncio.create_task(give_up())
        self._waiting += 1
        try:
            async with asyncio.timeout(self._limits.patience) as timeout:
                while not (worker := await self._idle.get()).is_alive:
                    pass
                return worker
        except TimeoutError:
            raise busy(f"no worker was free for {self._limits.patience} s") from None
        finally:
            self._waiting -= 1
            watching.cancel()

    def _offer(self, worker: Worker) -> None:
        if worker.bundle is self.bundle:
            self._idle.put_nowait(worker)
        else:
            worker.stop()

    async def _keep(self, worker: Worker) -> None:
        """Replaces the worker whenever it ends, for as long as its bundle is in use."""
        try:
            self._offer(worker)
            while True:
                await worker.ended()
                if worker.bundle is not self.bundle:
                    return
                try:
                    self._offer(worker := await Worker.start(worker.bundle, self._limits))
                except (BundleError, OSError) as error:
                    log.error("A worker did not start: %s", error)
                    await asyncio.sleep(_RESTART_PAUSE)
        finally:
            worker.stop()
            await worker.ended()
