"""One request and its answer, over ASGI, with limits on what a client can make the server hold."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .limits import Limits
from .messages import Answer, Code, Refusal, busy

type Event = dict[str, Any]
type Receive = Callable[[], Awaitable[Event]]
type Send = Callable[[Event], Awaitable[None]]

# In bytes a second. Even a poor mobile network is faster.
_SLOWEST_UPLOAD = 10_000
# An answer is sent in pieces of this size, and the client has the service's patience to take each.
_PIECE = 256_000
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class ClientGone(Exception):
    pass


@dataclass
class Held:
    """The bytes of all uploads and unsent answers."""

    count: int = 0


class Exchange:
    def __init__(self, scope: Event, receive: Receive, send: Send, limits: Limits, held: Held) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.query: bytes = scope["query_string"]
        self._headers: dict[bytes, bytes] = dict(scope["headers"])
        self._receive, self._send = receive, send
        self._limits, self._held, self._own = limits, held, 0
        self._length = int(self.header("Content-Length") or 0)
        self._is_unread = bool(self._length or self.header("Transfer-Encoding"))

    def __enter__(self) -> Exchange:
        return self

    def __exit__(self, *_: object) -> None:
        self._hold(0)

    def header(self, name: str) -> str | None:
        value = self._headers.get(name.lower().encode())
        return None if value is None else value.decode("latin-1")

    async def upload(self) -> bytes:
        """Only bytes that have come count as held, so that a promise of many takes no room from others."""
        self._check_size(self._length)
        body, now, patience = bytearray(), asyncio.get_running_loop().time, self._limits.patience
        try:
            async with asyncio.timeout_at(deadline := now() + patience) as timeout:
                while self._is_unread:
                    body += (piece := await self._next_piece())
                    self._check_size(len(body))
                    self._hold(len(body))
                    timeout.reschedule(deadline := min(deadline + len(piece) / _SLOWEST_UPLOAD, now() + patience))
        except TimeoutError:
            slowest = f"{_SLOWEST_UPLOAD // 1000} kB a second"
            raise Refusal(Code.too_slow, f"the upload stalled, or was slower than {slowest}") from None
        return bytes(body)

    async def hung_up(self) -> None:
        """Returns when the client has gone. The upload must have been read."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def send(self, answer: Answer) -> None:
        body = answer.body
        self._hold(len(body))
        headers = _HEADERS | answer.headers | {"Content-Type": answer.content_type, "Content-Length": str(len(body))}
        # Under overload, a new connection for each retry would take time from the workers.
        will_retry = answer.status == Code.busy.status and not self.header("Expect")
        if self._is_unread and not will_retry:
            headers["Connection"] = "close"
        fields = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": answer.status, "headers": fields})
        for start in range(0, len(body), _PIECE):
            await self._send({"type": "http.response.body", "body": body[start : start + _PIECE], "more_body": True})
        if self._is_unread and answer.status != Code.too_slow.status:
            await self._discard_upload()
        await self._send({"type": "http.response.body"})

    async def _discard_upload(self) -> None:
        """Many clients read nothing until they have sent everything, and would see a reset in place of the refusal."""
        with suppress(TimeoutError, ClientGone, asyncio.CancelledError):
            async with asyncio.timeout(self._limits.patience):
                while self._is_unread:
                    await self._next_piece()

    async def _next_piece(self) -> bytes:
        event = await self._receive()
        if event["type"] == "http.disconnect":
            raise ClientGone
        self._is_unread = event["more_body"]
        return event["body"]

    def _check_size(self, size: int) -> None:
        if size > self._limits.upload_bytes:
            raise Refusal(Code.too_large, f"the upload is over the limit of {self._limits.upload_megabytes} MB")
        if self._held.count - self._own + size > self._limits.held_bytes:
            raise busy("too many large requests are under way")

    def _hold(self, size: int) -> None:
        self._held.count += size - self._own
        self._own = size
