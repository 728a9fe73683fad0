"""Large, slow and too many requests, and workers that fail. A suspended worker stands for one that is busy."""

import contextlib
import select
import socket
import time

import pytest

from tests.serving import LONGEST_WAIT, PORTRAIT, Reply, blank, eventually, serving

PHOTO = PORTRAIT.read_bytes()


@pytest.fixture(scope="module")
def service():
    with serving("--max-upload", 1, "--max-memory", 400) as service:
        yield service


@pytest.fixture(scope="module")
def impatient():
    with serving("--timeout", 2) as service:
        yield service


@pytest.fixture
def connections():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def is_closed(connection):
    with contextlib.suppress(ConnectionError):
        while connection.recv(1_000_000):
            pass
    return True


def at_rest(service):
    """Its one worker, once that has answered a request."""
    eventually(lambda: service.post("/heads", blank(8, 8)).status == 200)
    [worker] = service.workers
    return worker


@pytest.mark.parametrize("extra", ["", "Expect: 100-continue\r\n"])
def test_an_oversized_upload_is_refused_before_it_is_sent(service, extra):
    with service.begin(length=1_000_001, extra=extra) as connection:
        assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 413"
        assert "limit of 1 MB" in Reply.read(connection).json["error"]


def test_a_client_that_sends_everything_first_gets_the_refusal_too(service):
    assert service.post(photo=bytes(30_000_000), headers={"Connection": "close"}).refusal == (413, "too_large")
    assert service.post(photo=(bytes(100_000) for _ in range(300))).refusal == (413, "too_large")
    assert service.post(photo=PHOTO.ljust(1_000_000, b"\0")).status == 200


def test_a_small_file_of_many_pixels_is_refused_before_it_is_decoded(service, tmp_path):
    worker, huge = at_rest(service), blank(12_000, 12_000)
    assert len(huge) < 100_000
    assert service.post(photo=huge).refusal == (413, "too_large")
    (file := tmp_path / "huge.png").write_bytes(huge)
    form = [("photo", PORTRAIT), ("background", file)]
    assert service.post_form("/cutout", form).refusal == (413, "too_large")
    assert service.workers == [worker]


def test_a_request_that_takes_too_much_memory_ends_alone(service, connections):
    costly = connections(service.begin("/cutout?size=8192&border=1000&background=blur", PHOTO))
    ordinary = connections(service.begin("/cutout", PHOTO))
    reply = Reply.read(costly)
    assert reply.refusal == (422, "too_costly")
    assert "400 MB" in reply.json["error"]
    assert Reply.read(ordinary).status == 200


def test_a_request_that_takes_too_long_ends_alone(impatient):
    worker = at_rest(impatient)
    worker.suspend()
    reply = impatient.post()
    assert reply.refusal == (422, "too_costly")
    assert "2 s" in reply.json["error"]
    assert at_rest(impatient) != worker


def test_a_worker_that_dies_is_replaced(service):
    worker = at_rest(service)
    worker.suspend()
    with service.begin(body=PHOTO) as connection:
        assert service.health["status"] == "ok"
        worker.kill()
        assert Reply.read(connection).refusal == (500, "failed")
    idle = at_rest(service)
    idle.kill()
    eventually(lambda: not idle.is_running())
    assert service.post().status == 200


def test_overload_is_refused_at_once_and_those_admitted_are_answered(service, connections):
    worker = at_rest(service)
    worker.suspend()
    # One is at work, sixteen wait, and three are too many.
    sent = [connections(service.begin("/heads", blank(8, 8))) for _ in range(20)]
    eventually(lambda: len(select.select(sent, [], [], 0)[0]) >= 3)
    reply = service.post()
    assert (*reply.refusal, reply.headers["Retry-After"]) == (503, "busy", "1")
    assert service.health["status"] == "ok"
    with service.begin(length=len(PHOTO)) as retrying:
        assert Reply.read(retrying).status == 503
        worker.resume()
        assert sorted(Reply.read(connection).status for connection in sent) == [200] * 17 + [503] * 3
        retrying.sendall(PHOTO + b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert Reply.read(retrying).status == 200


def test_clients_that_have_gone_leave_the_queue(service):
    worker = at_rest(service)
    worker.suspend()
    with service.begin(body=PHOTO) as first:
        gone = [service.begin("/cutout?size=8192&border=1000&background=blur", PHOTO) for _ in range(16)]
        assert service.health["status"] == "ok"
        for connection in gone:
            connection.close()
        assert service.health["status"] == "ok"
        with service.begin(body=PHOTO) as last:
            assert service.health["status"] == "ok"
            worker.resume()
            assert Reply.read(first).status == Reply.read(last).status == 200
    assert at_rest(service) == worker


def test_half_sent_uploads_hold_no_worker_and_only_so_much_memory(service, connections):
    stalled = [connections(service.begin(body=PHOTO[:100], length=1_000_000)) for _ in range(40)]
    assert service.post().status == 200
    for connection in stalled[:4]:
        connection.sendall(bytes(998_000))
    assert service.health["status"] == "ok"
    # Four megabytes are held, so a fifth upload finds no room, or takes the room of one of those.
    stalled[4].sendall(bytes(998_000))
    [refused, *_], _, _ = select.select(stalled[:5], [], [], LONGEST_WAIT)
    assert Reply.read(refused).refusal == (503, "busy")
    for connection in stalled:
        connection.close()
    eventually(lambda: service.post(photo=PHOTO.ljust(1_000_000, b"\0")).status == 200)


def test_idle_connections_do_not_shut_others_out(service, connections):
    idle = [connections(service.connect()) for _ in range(530)]
    assert service.post().status == 200
    assert select.select(idle[:1], [], [], 0)[0]


def test_clients_that_stall_are_dropped(impatient, connections):
    silent, half_head = connections(impatient.connect()), connections(impatient.connect())
    half_head.sendall(b"POST /cutout HTTP/1.1\r\nHost: loc")
    half_body = connections(impatient.begin(body=PHOTO[:5000], length=len(PHOTO)))
    dripping = connections(impatient.begin(length=len(PHOTO)))
    eventually(lambda: select.select([dripping], [], [], 0)[0] or not dripping.send(b"x"))
    assert Reply.read(half_body).refusal == Reply.read(dripping).refusal == (408, "too_slow")
    assert all(map(is_closed, (silent, half_head, half_body, dripping)))


def test_a_slow_but_steady_upload_may_outlast_the_timeout(impatient):
    def pieces():
        yield PHOTO
        for _ in range(25):
            time.sleep(0.1)
            yield bytes(5000)

    at_rest(impatient)
    assert impatient.post("/heads", pieces()).status == 200


def test_a_client_that_takes_no_answer_is_dropped(impatient):
    with impatient.connect() as connection:
        connection.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)
        assert impatient.health["status"] == "ok"
        port = connection.getsockname()[1]
        eventually(lambda: port not in impatient.client_ports)
