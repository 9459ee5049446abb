"""Who may talk to a server of ours: checks of Host, Origin, token and size, before any route."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from illocute.errors import IllocuteError

SHORTEST_TOKEN = 16
COOKIE_SECONDS = 30 * 24 * 3600
POLICY = (
    "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; base-uri 'none'; "
    "frame-ancestors 'none'"
)
HEADERS = {
    "content-security-policy": POLICY,
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@lru_cache(64)
def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


@dataclass(frozen=True)
class Access:
    token: str | None = None
    names: frozenset[str] = frozenset()
    """What the server may be called, besides the names of loopback."""
    most_bytes: int = 1 << 16
    """In a request's body."""

    @classmethod
    def of(
        cls,
        host: str,
        token: str | None = None,
        names: Sequence[str] = (),
        most_bytes: int = 1 << 16,
    ) -> "Access":
        """A server that others can reach, at its `host` or under `names`, always has a token."""
        if token and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable()):
            raise IllocuteError(f"a token needs at least {SHORTEST_TOKEN} ASCII characters")
        known = {*names, *(() if is_loopback(host.lower()) else (host, socket.gethostname()))}
        token = token or (secrets.token_urlsafe(24) if known else None)
        return cls(token, frozenset(name.lower() for name in known), most_bytes)

    def knows(self, host: str) -> bool:
        """A strange name may be another site's, made to point here. A bare address cannot be."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self.names or bool(self.names and _address(name))

    def admits(self, token: str) -> bool:
        return not self.token or secrets.compare_digest(token.encode(), self.token.encode())


def size_in_words(size: int) -> str:
    return f"{size >> 20:,} MiB" if size >= 1 << 20 else f"{size:,} bytes"


def refusal(status: int, cause: str) -> Response:
    return JSONResponse({"error": cause}, status)


def _no_token(request: Request) -> Response:
    """A person gets a page that says what to do, and a program an error."""
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        return refusal(401, "a token is needed: open the whole address that the server printed")
    page = Path(__file__).with_name("no_token.html").read_text("utf-8")
    policy = f"{POLICY}; style-src 'unsafe-inline'"  # the style sheets need the token too
    return HTMLResponse(page, 401, {"content-security-policy": policy})


class Guard:
    """A browser brings the token once, in its address, and then as a cookie; programs as Bearer."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (self._stop(Request(scope)) or self._app)(scope, receive, with_headers)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)

    def _stop(self, request: Request) -> Response | None:
        access, headers = self._access, request.headers
        host = headers.get("host", "").lower()
        if not access.knows(host):
            return refusal(400, "unknown Host; to allow a name, start the server with --allow-host")
        origin = headers.get("origin", f"http://{host}").lower()
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        link = request.method == "GET" and request.scope["path"] == "/"
        if origin not in (f"http://{host}", f"https://{host}") or (foreign and not link):
            return refusal(403, "requests from other sites are refused")

        # Cookies ignore ports, so that two servers on one machine need a name each.
        cookie = f"illocute-{(request.scope.get('server') or (0, 0))[1]}"
        given = request.query_params.get("token", "")
        pasted = unquote(given.rpartition("token=")[2].strip())  # it may be the whole address
        if access.token and link and any(map(access.admits, (given, pasted))):
            response = RedirectResponse("./", 303)
            response.set_cookie(cookie, access.token, COOKIE_SECONDS, httponly=True, samesite="lax")
            return response
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if not (access.admits(bearer) or access.admits(request.cookies.get(cookie, ""))):
            return _no_token(request)

        # The HTTP server reads no more of a body than its stated length.
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal():
            return refusal(411, "a request must state its length")
        if int(length) > access.most_bytes:
            return refusal(413, f"a request can have up to {size_in_words(access.most_bytes)}")
        return None
