"""`headseg serve` under load: its rate beside the same work in process, overload, and its memory. It needs wrk."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import cv2
import joblib
import numpy as np
import psutil
from PIL import Image
from threadpoolctl import threadpool_limits

from headseg_runtime import Segmenter
from headseg_runtime.results.encoding import encoded

from .common import SCRIPTS, arguments, print_table

_PHOTOS = 20
_ROUNDS = 3
_CLIENTS_PER_WORKER = 4
_OVERLOAD_CLIENTS_PER_WORKER = 32
# In turns. All but the first need no matte, which keeps the long run short.
_MIXED_PATHS = "/cutout /cutout?output=mask /heads /cutout?output=parts"
_WRK_SCRIPT = """
local requests, sent = {}, 0
function init(names)
  for _, name in ipairs(names) do
    local file = io.open(name, "rb")
    local photo = file:read("*a")
    file:close() -- wrk cannot use a socket whose number is high
    for path in string.gmatch("%s", "%%S+") do
      table.insert(requests, wrk.format("POST", path, nil, photo))
    end
  end
end
function request()
  sent = sent + 1
  return requests[sent %% #requests + 1]
end
function delay() return %d end
function done(summary, latency)
  local errors = summary.errors
  io.stderr:write(string.format("[%%d, %%d, %%d, %%f, %%f]", summary.requests - errors.status, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, summary.duration / 1e6, latency:percentile(50) / 1e3))
end
"""


@dataclass(frozen=True)
class Load:
    answered: int
    refused: int
    lost: int
    seconds: float
    median_milliseconds: float


@dataclass(frozen=True)
class Service:
    process: psutil.Process
    address: str

    def load(self, photos: list[Path], clients: int, seconds: int, paths: str = "/cutout", pause_ms: int = 0) -> Load:
        script = photos[0].with_name("load.lua")
        script.write_text(_WRK_SCRIPT % (paths, pause_ms))
        options = ["-t1", f"-c{clients}", f"-d{seconds}", "--timeout=30", f"--script={script}"]
        command = ["wrk", *options, self.address, "--", *map(str, photos)]
        return Load(*json.loads(subprocess.run(command, capture_output=True, check=True).stderr))

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]

    @property
    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    @property
    def megabytes(self) -> list[int]:
        """Of the server, and of all its workers."""
        server, *workers = (process.memory_info().rss / 1e6 for process in self.processes)
        return [round(server), round(sum(workers))]


@contextmanager
def serving(bundle: str) -> Iterator[Service]:
    command = [str(SCRIPTS / "headseg"), "serve", "--bundle", bundle, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Service(psutil.Process(process.pid), process.stdout.readline().split()[-1])
        finally:
            process.terminate()


def squares(data: Path, side: int, folder: Path) -> list[Path]:
    photos = []
    for source in sorted((data / "portraits/test").glob("sfhq*.jpg"))[:_PHOTOS]:
        photos.append(folder / f"{side}-{source.name}")
        Image.open(source).resize((side, side)).save(photos[-1], quality=92)
    return photos


@cache
def _segmenter(bundle: str) -> Segmenter:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    return Segmenter.load(bundle)


def _cut_for(seconds: float, photos: list[Path], bundle: str) -> tuple[int, float, float]:
    """From a JPEG's bytes to a PNG's. It gives the number of photos, their seconds and their CPU seconds."""
    segmenter, files, count = _segmenter(bundle), cycle([photo.read_bytes() for photo in photos]), 0
    start, cpu_start = time.perf_counter(), time.thread_time()
    while time.perf_counter() < start + seconds:
        encoded(segmenter.segment(next(files)).cutout())
        count += 1
    return count, time.perf_counter() - start, time.thread_time() - cpu_start


def rates(service: Service, photos: list[Path], bundle: str, cores: int, seconds: int) -> None:
    def in_process(pool: Executor, seconds: int) -> tuple[float, float]:
        counts, spans, cpu = np.array(list(pool.map(_cut_for, [seconds] * cores, [photos] * cores, [bundle] * cores))).T
        return (counts / spans).sum(), 1000 * cpu.sum() / counts.sum()

    def served(seconds: int) -> tuple[float, float]:
        before, load = service.cpu_seconds, service.load(photos, _CLIENTS_PER_WORKER * cores, seconds)
        assert not (load.refused or load.lost), load
        return load.answered / load.seconds, 1000 * (service.cpu_seconds - before) / load.answered

    with ProcessPoolExecutor(cores) as processes, ThreadPoolExecutor(cores) as threads:
        # The first round is short, and only warms up.
        spans = [2, *[seconds] * _ROUNDS]
        rounds = [[in_process(processes, span), in_process(threads, span), served(span)] for span in spans][1:]
    medians = np.median(rounds, axis=0)
    names = ["in process, a process for each core", "in process, a thread for each core", "POST /cutout"]
    print_table(
        [f"512 px on {cores} cores", "photos a second", "of the best in process", "CPU ms a photo"],
        [
            (name, f"{rate:.1f}", f"{rate / medians[:2, 0].max():.0%}", f"{cpu:.1f}")
            for name, (rate, cpu) in zip(names, medians, strict=True)
        ],
    )


def overload(service: Service, photos: list[Path], cores: int, seconds: int) -> None:
    """Each client pauses for 0.1 s between requests. Most answers are refusals, so the median is a refusal's."""
    clients = _OVERLOAD_CLIENTS_PER_WORKER * cores
    load = service.load(photos, clients, seconds, pause_ms=100)
    row = [clients, round(load.answered / load.seconds), round(load.refused / load.seconds), load.lost]
    header = ["clients", "answered a second", "refused a second", "lost", "median ms"]
    print_table(header, [[*row, f"{load.median_milliseconds:.1f}"]])


def memory(service: Service, photos: list[Path], cores: int, requests: int) -> None:
    rows, count, failed = [], 0, 0
    for mark in np.linspace(0, requests, 11)[1:]:
        while count < mark:
            load = service.load(photos, _CLIENTS_PER_WORKER * cores, 2, _MIXED_PATHS)
            assert load.answered, load
            count, failed = count + load.answered, failed + load.refused + load.lost
        rows.append([count, failed, *service.megabytes])
    print_table(["mixed requests of 256 px", "failed", "MB of the server", f"MB of its {cores} workers"], rows)


def main() -> None:
    options = arguments(__doc__, requests={"type": int, "default": 10_000}, seconds={"type": int, "default": 4})
    cores = joblib.cpu_count()
    with tempfile.TemporaryDirectory() as folder, serving(options.bundle) as service:
        large, small = (squares(options.data, side, Path(folder)) for side in (512, 256))
        rates(service, large, options.bundle, cores, options.seconds)
        overload(service, large, cores, options.seconds)
        memory(service, small, cores, options.requests)


if __name__ == "__main__":
    main()
