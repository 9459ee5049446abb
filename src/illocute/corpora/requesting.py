"""Requests that wait when a server asks them to."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from typing import IO
from urllib.error import HTTPError
from urllib.request import urlopen

from illocute.errors import IllocuteError, warn

TIMEOUT_SECONDS = 60
MAX_BYTES = 128 << 20
"""GitHub holds no file over 100 MiB."""
RETRIES, LONGEST_WAIT = 7, 900
BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class NotFoundError(IllocuteError):
    """The server has nothing at this address."""


@contextmanager
def opened(url: str) -> Iterator[IO[bytes]]:
    try:
        with _response(url) as response:
            yield response
    except (OSError, HTTPException) as error:
        if getattr(error, "code", None) == HTTPStatus.NOT_FOUND:
            raise NotFoundError(f"{url}: cannot download: {error}") from error
        raise IllocuteError(
            f"{url}: cannot download: {error}; what has come is kept for the next run"
        ) from error


def get(url: str) -> bytes:
    with opened(url) as response:
        content = read_file(response, url)
        if lacking := getattr(response, "length", None):  # a read of a given size does not check
            raise IncompleteRead(content, lacking)
    return content


def read_file(stream: IO[bytes], url: str) -> bytes:
    if len(content := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise IllocuteError(f"{url}: larger than the limit of {MAX_BYTES >> 20} MiB")
    return content


def _response(url: str) -> IO[bytes]:
    for attempt in range(RETRIES):
        try:
            return urlopen(url, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            error.close()
            asked = _seconds(error.headers.get("Retry-After", ""))  # GitHub adds it to a 403 too
            wait = 2**attempt if asked is None else asked
            if (asked is None and error.code not in BUSY) or wait > LONGEST_WAIT:
                raise
            warn(f"The server is busy (HTTP {error.code}); waiting {wait:.0f} s.")
            time.sleep(wait)
    return urlopen(url, timeout=TIMEOUT_SECONDS)


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return int(retry_after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
