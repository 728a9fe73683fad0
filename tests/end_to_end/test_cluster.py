import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.commands import free_port, headseg, module, program, train
from tests.drawn import astronaut_variant


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback, working in another folder than the test."""
    distributed, dask, port = module("distributed"), program("dask"), free_port()
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    (tmp_path / "cluster").mkdir()
    commands = [
        [dask, "scheduler", "--port", str(port)],
        *[[dask, "worker", address, "--nthreads", "1", "--no-nanny"]] * 2,
    ]
    processes = [subprocess.Popen([*command, *local], cwd="cluster", stderr=subprocess.DEVNULL) for command in commands]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster):
    address, client = cluster
    for seed in range(70):
        astronaut_variant(seed, lowest=150).save(Path("annotations"), f"a{seed}")
    Path("headseg.toml").write_text("[holdout]\nleast_photos = 10")
    pids = client.run(os.getpid)

    def kill_a_busy_worker():
        for _ in range(3000):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy:
                return os.kill(pids[busy[0]], signal.SIGKILL)
            time.sleep(0.01)
        return None

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    headseg("segment", "annotations", "-o", "far", "--output", "mask", "--scheduler", address)
    killer.join()
    assert len(client.nthreads()) == 1
    headseg("segment", "annotations", "-o", "near", "--output", "mask")
    assert [path.read_bytes() for path in sorted(Path("far").iterdir())] == [
        path.read_bytes() for path in sorted(Path("near").iterdir())
    ]

    assert (
        train("build", "--store", "other", "--scheduler", address, "--json")["digest"]
        == train("build", "--json")["digest"]
    )
    scores = [
        train("eval", "latest", "annotations", "--json", *where)["iou"] for where in ((), ("--scheduler", address))
    ]
    assert scores[0] == scores[1]
