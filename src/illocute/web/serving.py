"""Running an application behind the guards."""

import socket
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp

from illocute.errors import IllocuteError
from illocute.web.guards import Access, Guard


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise IllocuteError(
            f"cannot listen on {host}, port {port}: {cause}; choose another with --host or --port"
        ) from error
    # Otherwise a reply's body waits some 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, access: Access) -> str:
    host, port = listener.getsockname()[:2]
    host = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    return f"http://{host}:{port}/" + (f"?token={quote(access.token, '')}" if access.token else "")


def serve(app: ASGIApp, listener: socket.socket, access: Access) -> None:
    """Until interrupted. No requests are logged, since an address can hold the token."""
    config = uvicorn.Config(
        Guard(app, access),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=60,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run([listener])
