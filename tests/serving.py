"""Runs `headseg serve` as a process, and holds each of its answers to its own OpenAPI description."""

import http.client
import io
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import psutil
from PIL import Image

from tests.commands import ROOT, SCRIPTS

PORTRAIT = ROOT / "tests/photos/front/london-001-front.jpg"
PAIR = ROOT / "tests/photos/groups/two.jpg"
# In seconds. Only a failing test waits this long.
LONGEST_WAIT = 60


def blank(width, height):
    stream = io.BytesIO()
    Image.new("1", (width, height)).save(stream, "PNG")
    return stream.getvalue()


def eventually(holds):
    deadline = time.monotonic() + LONGEST_WAIT
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, connection):
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return cls(response.status, response.headers, response.read())

    @cached_property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return self.status, self.json["code"]


class Service:
    def __init__(self, process, log, token):
        self.process, self._log, self.token = process, log, token
        self.greeting = process.stdout.readline()
        assert self.greeting, self.log
        self.port = int(self.greeting.rpartition(":")[2])
        self.address = f"http://127.0.0.1:{self.port}"
        self.description = self.unchecked("GET", "/openapi.json").json

    @property
    def log(self):
        return os.pread(self._log.fileno(), 100_000, 0).decode()

    @property
    def workers(self):
        return psutil.Process(self.process.pid).children()

    @property
    def client_ports(self):
        return [each.raddr.port for each in psutil.Process(self.process.pid).net_connections() if each.raddr]

    @property
    def health(self):
        return self.ask("GET", "/health").json

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), LONGEST_WAIT)

    def begin(self, path="/cutout", body=b"", *, length=None, extra=""):
        """A connection on which a POST has been sent, or as much of it as `body` is of `length`."""
        connection = self.connect()
        token = f"Authorization: Bearer {self.token}\r\n" if self.token else ""
        size = len(body) if length is None else length
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{token}{extra}Content-Length: {size}\r\n\r\n"
        connection.sendall(head.encode() + body)
        return connection

    def unchecked(self, method, path, body=None, headers=None):
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=LONGEST_WAIT)
        connection.request(method, path, body, {key: text for key, text in (own | (headers or {})).items() if text})
        with connection.sock:
            return Reply.read(connection.sock)

    def ask(self, method, path, body=None, headers=None):
        reply = self.unchecked(method, path, body, headers)
        promised = self.description["paths"][path.partition("?")[0]][method.lower()]["responses"][str(reply.status)]
        assert reply.headers["Content-Type"] in promised["content"]
        assert all(name in reply.headers for name in promised.get("headers", {}))
        assert reply.status == 200 or f"{reply.json['code']}: " in promised["description"]
        return reply

    def post(self, path="/cutout", photo=PORTRAIT, headers=None):
        return self.ask("POST", path, photo.read_bytes() if isinstance(photo, os.PathLike) else photo, headers)

    def post_form(self, path, fields):
        """A path is sent as a file, and text or bytes as a plain field."""
        body = b""
        for name, part in fields:
            is_file = isinstance(part, os.PathLike)
            file_name = f'; filename="{part.name}"' if is_file else ""
            body += f'--the-boundary\r\nContent-Disposition: form-data; name="{name}"{file_name}\r\n\r\n'.encode()
            body += (part.read_bytes() if is_file else os.fsencode(part)) + b"\r\n"
        headers = {"Content-Type": "multipart/form-data; boundary=the-boundary"}
        return self.post(path, body + b"--the-boundary--\r\n", headers)


@contextmanager
def serving(*options, token=None, folder=None):
    command = [SCRIPTS / "headseg", "serve", "--port", "0", "--jobs", "1", *map(str, options)]
    environment = os.environ | {"HEADSEG_TOKEN": f"{token}\n" if token else ""}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment, cwd=folder, process_group=0
        ) as process,
    ):
        try:
            yield (service := Service(process, log, token))
        finally:
            process.terminate()
        process.wait(LONGEST_WAIT)
        assert "Traceback" not in service.log, service.log
