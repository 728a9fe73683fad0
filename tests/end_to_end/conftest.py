import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
import uuid

import pytest

from tests.commands import ROOT, module, program, train, unavailable


@pytest.fixture
def s3_store(monkeypatch):
    """A new bucket on the loopback server that .ci/run starts."""
    endpoint = os.environ.get("HEADSEG_TEST_S3") or unavailable("an S3 server at $HEADSEG_TEST_S3")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    bucket = f"test-{uuid.uuid4().hex}"
    module("s3fs").S3FileSystem().mkdir(bucket)
    return f"s3://{bucket}/store"


class Files(http.server.SimpleHTTPRequestHandler):
    """Lists no folders, and misbehaves as its server's `fault` says."""

    def do_GET(self):
        if self.server.fault == "busy" and self.path.endswith("00000002.json"):
            return self.send_error(503)
        return super().do_GET()

    def list_directory(self, path):
        self.send_error(403)

    def copyfile(self, source, output):
        output.write(source.read(1000 if self.server.fault == "cut" else -1))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web_server(tmp_path):
    module("aiohttp")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=tmp_path)) as server:
        server.fault, server.address = None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository of the work tree as it is now."""
    folder, git = tmp_path_factory.mktemp("checkout"), program("git")
    for name in run(git, "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "test"]):
        run(git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def plain_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="session", params=["wheel", "git"])
def installed(request, checkout, plain_environment, tmp_path_factory):
    """The scripts of a headseg without extras, installed from a built wheel or from a git URL."""
    pip, target = plain_environment / "pip", f"git+{checkout.as_uri()}"
    if request.param == "wheel":
        dist = tmp_path_factory.mktemp("dist")
        run(pip, "wheel", "-q", "--no-deps", "-w", dist, checkout)
        [target] = dist.iterdir()
    run(pip, "uninstall", "-qy", "headseg")
    run(pip, "install", "-q", "--no-compile", target)
    return plain_environment


@pytest.fixture(scope="session")
def npm_package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    return train("package", "default", "--name", "acme-heads", "--npm", "-o", folder, "--json")["file"]
