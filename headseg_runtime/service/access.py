"""Who may use a server of ours: whoever has its token, or else any program on this machine but no web page."""

import ipaddress
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from .messages import Code, Refusal

TOKEN_VARIABLE = "HEADSEG_TOKEN"

type Header = Callable[[str], str | None]


def is_from_another_site(header: Header, own_origin: str) -> bool:
    """A browser sets these two headers itself, and a page cannot change them."""
    return header("Origin") not in (None, own_origin) or header("Sec-Fetch-Site") in ("cross-site", "same-site")


@dataclass(frozen=True)
class Access:
    host: str
    token: bytes = field(repr=False)

    def check(self, header: Header) -> None:
        if self.token:
            scheme, _, given = (header("Authorization") or "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode("latin-1"), self.token):
                challenge = {"WWW-Authenticate": "Bearer"}
                raise Refusal(Code.no_token, "send the service's token as `Authorization: Bearer TOKEN`", challenge)
            return
        host = header("Host") or "localhost"
        if not self._is_own(host):
            # A site can point its own name at loopback, and is then no other site to the browser.
            raise Refusal(Code.other_site, f"without {TOKEN_VARIABLE}, the service answers only to a loopback address")
        if is_from_another_site(header, f"http://{host}"):
            raise Refusal(Code.other_site, "the service does not answer web pages; call it from your app's server")

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", self.host.lower()) or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False
