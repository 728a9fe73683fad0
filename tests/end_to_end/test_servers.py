"""What Amazon and company networks do and SeaweedFS does not, on small servers of our own."""

import http.server
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from headseg_runtime import Segmenter, StoreError
from tests.commands import module, train
from tests.drawn import draw_portrait


class Bucket(http.server.BaseHTTPRequestHandler):
    """Serves its server's folder to a caller who may not list, as S3 does: a missing key is forbidden."""

    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def refuse(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())

    def file(self):
        return self.server.folder / urlsplit(self.path).path.lstrip("/")

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.file().is_file() and not self.server.locked:
            return self.answer(200, self.file().read_bytes())
        return self.refuse(403, "AccessDenied")

    do_HEAD = do_GET

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["If-None-Match"] == "*"
        if self.server.conflicts:
            self.server.conflicts -= 1
            return self.refuse(409, "ConditionalRequestConflict")
        if self.file().exists():
            return self.refuse(412, "PreconditionFailed")
        self.file().parent.mkdir(parents=True, exist_ok=True)
        self.file().write_bytes(body)
        return self.answer(200)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """It holds the store s3://bucket/store, whose `production` is the second of two versions."""
    s3fs = module("s3fs")
    for seed in range(2):
        draw_portrait(seed).save(Path("annotations"), f"p{seed}")
        digest = train("build", "--base", "none", "--store", "bucket/store", "--json")["digest"]
        train("promote", "bucket/store@latest", "production")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.folder, server.digest, server.locked, server.conflicts, server.paths = tmp_path, digest, False, 0, []
        server.address = f"http://127.0.0.1:{server.server_port}"
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}
        for name, value in (keys | {"AWS_ENDPOINT_URL": server.address}).items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_an_app_that_may_only_get(bucket, scheme):
    store = "s3://bucket/store" if scheme == "s3" else f"{bucket.address}/bucket/store"
    assert Segmenter.load(f"{store}@production").bundle.digest == bucket.digest
    with pytest.raises(StoreError, match="has no 'staging'"):
        Segmenter.load(f"{store}@staging")
    bucket.locked = True
    with pytest.raises(StoreError, match="Forbidden|AccessDenied"):
        Segmenter.load(f"{store}@production")


def test_a_conflicting_write_is_sent_again(bucket):
    bucket.conflicts = 2
    train("promote", "s3://bucket/store@v1", "staging")
    assert train("list", "--store", "bucket/store", "--json")["aliases"]["staging"] == "v1"


def test_the_proxy_in_the_environment_is_used(bucket, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", bucket.address)
    assert Segmenter.load(f"{bucket.address}/bucket/store@production").bundle.digest == bucket.digest
    # Only a proxy is sent the whole address.
    assert all(path.startswith("http://") for path in bucket.paths)
