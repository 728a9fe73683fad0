"""Runs per-file work on this machine's cores, or through joblib on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..errors import HeadsegError
from .progress import track

# Enough to keep the threads busy behind one slow photo, and few enough that the results take little memory.
_WAITING_PER_THREAD = 4
_ITEMS_PER_CLUSTER_TASK = 16


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """None is one for each core."""
    scheduler: str | None = None
    """A Dask scheduler's address. Its workers must see the files at the same absolute paths."""

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item], title: str
    ) -> Iterator[Result | HeadsegError]:
        """Results in the items' order. An item that is refused gives its error, and the rest go on."""
        if self.scheduler:
            results = _on_cluster(work, items, self.scheduler)
        elif len(items) > 1:
            results = _on_threads(work, items, self.jobs or -1)
        else:
            results = (_attempt(work, item) for item in items)
        yield from track(results, title, total=len(items))

    def reachable(self, path: Path) -> Path:
        """`path` as the workers must be given it: they have working folders of their own."""
        return path.absolute() if self.scheduler else path


def _attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | HeadsegError:
    try:
        return work(item)
    except HeadsegError as error:
        # A fresh one, since the traceback would keep the photo in memory.
        return type(error)(str(error))


def _on_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result | HeadsegError]:
    """The heavy steps release the GIL, and threads start at once where processes take a second."""
    import joblib

    threads = joblib.effective_n_jobs(jobs)
    # After an error or Ctrl-C, the pool waits for what has begun. Leaving Python inside OpenCV aborts the process.
    with one_thread_each(), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(partial(_attempt, work), items, buffersize=_WAITING_PER_THREAD * threads)


def _on_cluster[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Iterator[Result | HeadsegError]:
    import joblib

    try:
        import distributed
    except ImportError:
        raise HeadsegError("--scheduler needs the `dask` extra: pip install 'headseg[dask]'") from None
    # Tasks take bytes, since joblib scatters other large arguments, and those are lost with their worker.
    pickled_work = pickle.dumps(work)
    step = _ITEMS_PER_CLUSTER_TASK
    tasks = [pickle.dumps(items[start : start + step]) for start in range(0, len(items), step)]
    try:
        with distributed.Client(address, timeout=10) as client, joblib.parallel_config("dask", client=client):
            size = max(sum(client.nthreads().values()), 1) * 4
            for start in range(0, len(tasks), size):
                calls = (joblib.delayed(_run_pickled)(pickled_work, task) for task in tasks[start : start + size])
                for results in joblib.Parallel(-1, batch_size=1)(calls):
                    yield from results
    except (OSError, ValueError, distributed.KilledWorker) as error:
        raise HeadsegError(f"the Dask cluster at {address} failed: {error}") from error


def _run_pickled(work: bytes, items: bytes) -> list[Any]:
    return [_attempt(_unpickled(work), item) for item in pickle.loads(items)]


@lru_cache(maxsize=2)
def _unpickled(work: bytes) -> Callable[[Any], Any]:
    """Kept, so that a worker loads a bundle's networks once."""
    return pickle.loads(work)


@contextmanager
def one_thread_each() -> Iterator[None]:
    import cv2
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
