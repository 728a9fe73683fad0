"""uvicorn's connection, made to give up on a client that sends no request or takes no answer."""

import asyncio
import socket

from uvicorn.protocols.http.h11_impl import H11Protocol

# Half of the 1,024 open files that Linux allows by default, so that a worker can always be started.
_MOST_CONNECTIONS = 512


class Connection(H11Protocol):
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Or the end of each answer waits 40 ms for the client's acknowledgement.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._wait_for_client()
        if len(self.connections) > _MOST_CONNECTIONS:
            idle = [each for each in self.connections if isinstance(each, Connection) and each._is_idle]
            longest = min(idle, key=lambda each: each._since, default=self)
            self.connections.discard(longest)
            longest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def on_response_complete(self) -> None:
        self._wait_for_client()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait_for_client()

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _wait_for_client(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._since = self.loop.time()
        self._timer = self.loop.call_later(self.config.timeout_keep_alive, self._give_up)

    def _give_up(self) -> None:
        """A request that is under way has limits of its own."""
        if self._is_idle or self.flow.write_paused:
            self.transport.abort()
