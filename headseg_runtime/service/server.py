"""Starts the service on uvicorn, and stops it."""

import asyncio
import ipaddress
import logging
import os
import signal
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn

from ..bundle.following import Follower
from ..bundle.refs import BundleFile
from ..errors import ArgumentError
from .access import TOKEN_VARIABLE, Access
from .app import App
from .connection import Connection
from .limits import Limits
from .pool import Pool


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self.force_exit:
            # Even after a second Ctrl+C, uvicorn would wait for them to close.
            for connection in list(self.server_state.connections):
                connection.loop.call_soon_threadsafe(connection.transport.abort)


def serve(ref: str, host: str, port: int, limits: Limits, announce: Callable[[str], None]) -> None:
    # Taken out, since the workers have no use for it. A secret that was read from a file often ends in a newline.
    access = Access(host, os.fsencode(os.environ.pop(TOKEN_VARIABLE, "").strip()))
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("headseg_runtime").setLevel(logging.INFO)
    with _listener(access, port) as listener:
        # When it ends, it cancels the pool's tasks, and they end their workers.
        asyncio.run(_run(ref, BundleFile.at(ref), listener, access, limits, announce))


def _listener(access: Access, port: int) -> socket.socket:
    try:
        # IPv4 first, since more clients try that for a name that has both.
        family, *_, address = min(socket.getaddrinfo(access.host, port, type=socket.SOCK_STREAM))
    except OSError, UnicodeError:
        raise ArgumentError(f"--host takes an address or a name of this machine, not {access.host!r}") from None
    if not access.token and not ipaddress.ip_address(address[0]).is_loopback:
        raise ArgumentError(
            f"other machines can reach {access.host}, so set {TOKEN_VARIABLE} to a secret that each request must send"
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        raise ArgumentError(f"cannot listen on port {port} of {access.host}: {os.strerror(error.errno or 0)}") from None


async def _run(
    ref: str,
    bundle: BundleFile,
    listener: socket.socket,
    access: Access,
    limits: Limits,
    announce: Callable[[str], None],
) -> None:
    pool, loop = Pool(limits), asyncio.get_running_loop()
    follower = Follower(
        ref, bundle.digest, lambda new: asyncio.run_coroutine_threadsafe(pool.switch_to(new), loop).result()
    )
    server = _Server(_config(App(pool, access, limits, follower), limits))
    await pool.switch_to(bundle)
    # Once it has stopped, uvicorn raises the signal again. These handlers make that an exit with status 0.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    host, port = listener.getsockname()[:2]
    announce(f"Serving {follower.label} ({bundle.digest[:12]}) at http://{f'[{host}]' if ':' in host else host}:{port}")
    with follower.following():
        await server.serve([listener])


def _config(app: App, limits: Limits) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        # Its warnings are of bad requests, with which anybody could fill the log.
        log_level=logging.ERROR,
        timeout_keep_alive=limits.patience,
        timeout_graceful_shutdown=limits.seconds,
    )
