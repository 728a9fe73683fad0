"""Following an alias, starting and stopping."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from headseg_runtime.bundle.refs import DEFAULT_FILE
from headseg_runtime.support.digests import digest_of
from headseg_train.registry.writable_store import WritableStore
from tests.bundles import rewritten
from tests.commands import SCRIPTS, train
from tests.serving import LONGEST_WAIT, PORTRAIT, Reply, eventually, serving

PHOTO = PORTRAIT.read_bytes()
FIRST = digest_of(DEFAULT_FILE.read_bytes())


def promote_unverified(data, stored):
    digest = digest_of(data)
    Path(f"store/bundles/{digest}.zip").write_bytes(stored)
    WritableStore("store").point("production", digest, "promote")
    return digest


@contextmanager
def steady_requests(service):
    """Gives each client's list of the digests that answered it. No request may fail."""
    done, seen = threading.Event(), [[], [], []]

    def client(digests):
        while not done.wait(0.1):
            reply = service.post("/cutout?size=32")
            assert reply.status == 200
            digests.append(reply.headers["Headseg-Digest"])

    with ThreadPoolExecutor(len(seen)) as pool:
        clients = pool.map(client, seen)
        try:
            yield seen
        finally:
            done.set()
        list(clients)


def test_it_follows_an_alias_without_dropping_a_request_and_keeps_its_bundle_if_the_next_is_bad():
    train("promote", "default", "production", "--store", "store")
    Path("second.zip").write_bytes(rewritten(DEFAULT_FILE, {"card.md": b"second"}))
    second, third = digest_of(Path("second.zip").read_bytes()), rewritten(DEFAULT_FILE, {"card.md": b"third"})
    broken = rewritten(DEFAULT_FILE, {"network.onnx": b"no network"})

    def has_problem(words):
        return words in (service.health["alias_problem"] or "")

    with serving("--bundle", "store@production", "--jobs", 2) as service:
        with steady_requests(service) as seen:

            def is_served(digest):
                return service.health["digest"] == digest and all(digests[-1:] == [digest] for digests in seen)

            eventually(lambda: is_served(FIRST))
            train("promote", "second.zip", "production", "--store", "store")
            eventually(lambda: is_served(second))

            promote_unverified(broken, broken)
            eventually(lambda: has_problem("network.onnx"))
            digest = promote_unverified(third, third[:1000])
            eventually(lambda: has_problem("does not match its digest"))
            assert is_served(second)

            # The copy is finished.
            Path(f"store/bundles/{digest}.zip").write_bytes(third)
            eventually(lambda: is_served(digest))
        assert all(list(dict.fromkeys(digests)) == [FIRST, second, digest] for digests in seen)

        Path("store").rename("away")
        eventually(lambda: has_problem("there is no store"))
        assert service.post().headers["Headseg-Digest"] == digest
        Path("away").rename("store")
        eventually(lambda: service.health["alias_problem"] is None)
        assert len(service.workers) == 2
        assert f"Switched from {FIRST[:12]} to {second[:12]}" in service.log


def test_it_does_not_start_with_a_damaged_bundle():
    Path("cut.zip").write_bytes(DEFAULT_FILE.read_bytes()[:1000])
    command = [SCRIPTS / "headseg", "serve", "--port", "0", "--bundle", "cut.zip"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith("error: cut.zip is a damaged bundle")


def is_refused(service):
    try:
        service.connect().close()
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_once_the_requests_under_way_are_answered(stop):
    with serving() as service:
        expected, [worker] = service.post().body, service.workers
        worker.suspend()
        at_work, waiting = service.begin(body=PHOTO), service.begin(body=PHOTO)
        arriving, idle = service.begin(body=PHOTO[:100], length=len(PHOTO)), service.connect()
        assert service.health["status"] == "ok"
        os.killpg(service.process.pid, stop)
        worker.terminate()  # as systemd does
        eventually(lambda: is_refused(service))
        worker.resume()
        arriving.sendall(PHOTO[100:])
        with at_work, waiting, arriving, idle:
            assert [Reply.read(each).body for each in (at_work, waiting, arriving)] == [expected] * 3
            assert service.process.wait(LONGEST_WAIT) == 0
        assert not worker.is_running()
        assert not service.log


def test_a_second_ctrl_c_stops_it_at_once():
    with serving("--timeout", 10 * LONGEST_WAIT) as service:
        [worker] = service.workers
        worker.suspend()
        with service.begin(body=PHOTO), service.begin(length=100):
            assert service.health["status"] == "ok"
            service.process.send_signal(signal.SIGINT)
            eventually(lambda: is_refused(service))
            service.process.send_signal(signal.SIGINT)
            assert service.process.wait(LONGEST_WAIT) == 0
        assert not worker.is_running()


def test_no_worker_outlives_a_server_that_is_killed():
    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with serving() as service:
        [worker] = service.workers
        service.process.kill()
        eventually(lambda: has_ended(worker))
