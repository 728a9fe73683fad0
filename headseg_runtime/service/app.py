"""The ASGI application: it admits a request, and answers it or hands it to a worker."""

import asyncio
import json
from contextlib import suppress

from ..bundle.following import Follower
from ..version import __version__
from .access import Access
from .api import DESCRIPTION, ENDPOINTS, HEALTH, Endpoint, Health
from .exchange import ClientGone, Event, Exchange, Held, Receive, Send
from .limits import Limits
from .messages import Answer, Call, Code, Refusal, busy
from .openapi import description
from .pool import Pool


class App:
    def __init__(self, pool: Pool, access: Access, limits: Limits, follower: Follower) -> None:
        self._pool, self._access, self._limits, self._follower = pool, access, limits, follower
        self._held = Held()
        self._description = Answer(json.dumps(description(has_token=bool(access.token))).encode())

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        # The server cancels what is still under way when its time to stop is up.
        with (
            Exchange(scope, receive, send, self._limits, self._held) as exchange,
            suppress(ClientGone, asyncio.CancelledError),
        ):
            await exchange.send(await self._answer(exchange))

    async def _answer(self, exchange: Exchange) -> Answer:
        try:
            self._access.check(exchange.header)
            endpoint = _endpoint_of(exchange)
            if endpoint is HEALTH:
                return Answer.of(self._health())
            return self._description if endpoint is DESCRIPTION else await self._from_worker(exchange)
        except Refusal as refusal:
            return refusal.answer
        except asyncio.CancelledError:
            return busy("the service is stopping").answer

    async def _from_worker(self, exchange: Exchange) -> Answer:
        self._pool.refuse_if_full()
        call = Call(exchange.path, exchange.query, exchange.header("Content-Type") or "", await exchange.upload())
        return await self._pool.answer(call, exchange.hung_up)

    def _health(self) -> Health:
        return Health(
            status="ok",
            digest=self._pool.bundle.digest,
            bundle=self._follower.label,
            version=__version__,
            alias_problem=self._follower.problem,
        )


def _endpoint_of(exchange: Exchange) -> Endpoint:
    if not (endpoint := ENDPOINTS.get(exchange.path)):
        known = ", ".join(f"{each.method} {each.path}" for each in ENDPOINTS.values())
        raise Refusal(Code.no_endpoint, f"there is no such path; the service has {known}")
    if ("GET" if exchange.method == "HEAD" else exchange.method) != endpoint.method:
        raise Refusal(Code.wrong_method, f"{endpoint.path} takes {endpoint.method}", {"Allow": endpoint.method})
    return endpoint
