"""What our applications share: JSON answers, one shape of refusal, and static files."""

import mimetypes
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from illocute.errors import IllocuteError
from illocute.web.guards import refusal

MOST_REMARKED = 800
"""Characters. Proxies refuse long headers."""


def as_json(value: object) -> Response:
    """Bytes are JSON already."""
    content = value if isinstance(value, bytes) else msgspec.json.encode(value)
    return Response(content, media_type="application/json")


def with_remarks(response: Response, remarks: Iterable[str]) -> Response:
    """A file's response, with a header of what the page should say about the file."""
    if text := " ".join(remarks)[:MOST_REMARKED]:
        response.headers["illocute-remarks"] = quote(text, " ,:;'()")
    return response


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(400, f"{first['loc'][-1]}: {first['msg']}")
    if isinstance(error, HTTPException):
        response = refusal(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    return refusal(400, str(error))


def bare_application(openapi_url: str | None = None, **about: Any) -> FastAPI:
    """Without FastAPI's own pages of docs, which load their scripts from the internet."""
    app = FastAPI(openapi_url=openapi_url, docs_url=None, redoc_url=None, **about)
    for kind in (IllocuteError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    return app


def static_files(folder: Path, *packages: tuple[str, str]) -> StaticFiles:
    """The files of a folder, and after them those of these packages' folders."""
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry can say otherwise
    return StaticFiles(directory=folder, packages=list(packages), html=True)
