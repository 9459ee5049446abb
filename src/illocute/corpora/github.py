"""Checked downloads from GitHub, or from a mirror with the same layout."""

import hashlib
from collections.abc import Callable, Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

import msgspec

from illocute._util.atomic import staged
from illocute._util.progress import progress
from illocute.corpora.catalogue import File, Origin, Series
from illocute.errors import IllocuteError

RAW, API = "https://raw.githubusercontent.com", "https://api.github.com"
TIMEOUT_SECONDS = 60
MAX_BYTES = 128 << 20
"""GitHub holds no file over 100 MiB."""


class Entry(msgspec.Struct):
    """A file in a folder listing. `sha` is its git object name."""

    name: str
    sha: str
    type: str


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def lines_sha256(contents: Iterable[bytes]) -> str:
    """One checksum for some text files, whichever line ends they have."""
    return sha256(b"\0".join(b"\n".join(content.splitlines()) for content in contents))


def git_object_name(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class GitHub:
    def __init__(self, mirror: str | None = None) -> None:
        if mirror is not None and not mirror.startswith(("http://", "https://")):
            raise IllocuteError(f"{mirror}: a mirror's address must begin with http:// or https://")
        self._raw, self._api = (mirror.rstrip("/"),) * 2 if mirror else (RAW, API)

    def download(self, file: File, target: Path) -> None:
        """Fetch the file, unless it is there already. Another file in its place is left alone."""
        if target.exists():
            if sha256(target.read_bytes()) != file.sha256:
                raise IllocuteError(
                    f"{target}: differs from the published file; move it away to download it anew"
                )
            return
        content = self._checked(file, file.path, sha256, file.sha256)
        with staged(target) as draft:
            draft.write_bytes(content)

    def download_series(self, series: Series, target: Path) -> None:
        """The same for a folder."""
        names = series.names
        if target.exists():
            files = [target / name for name in names]
            if lines_sha256(f.read_bytes() for f in files if f.is_file()) != series.sha256:
                raise IllocuteError(
                    f"{target}: differs from the published folder; move it away to download it anew"
                )
            return
        url, contents = self._url(series, series.path), []
        with progress("downloading", "files", len(names)) as advance:
            for name in names:
                contents.append(_get(f"{url}/{quote(name)}"))
                advance(1)
        _check(url, lines_sha256(contents), series.sha256)
        target.parent.mkdir(parents=True, exist_ok=True)
        with staged(target) as draft:
            draft.mkdir()
            for name, content in zip(names, contents, strict=True):
                (draft / name).write_bytes(content)

    def listing(self, folder: Origin) -> list[Entry]:
        path = f"repos/{folder.repository}/contents/{quote(folder.path)}"
        url = f"{self._api}/{path}?ref={folder.commit}"
        try:
            entries = msgspec.json.decode(_get(url), type=list[Entry])
        except msgspec.DecodeError as error:
            raise IllocuteError(f"{url}: not a folder listing: {error}") from error
        return [entry for entry in entries if entry.type == "file"]

    def content(self, folder: Origin, entry: Entry) -> bytes:
        return self._checked(folder, f"{folder.path}/{entry.name}", git_object_name, entry.sha)

    def _checked(
        self, origin: Origin, path: str, digest: Callable[[bytes], str], wanted: str
    ) -> bytes:
        content = _get(url := self._url(origin, path))
        _check(url, digest(content), wanted)
        return content

    def _url(self, origin: Origin, path: str) -> str:
        return f"{self._raw}/{origin.repository}/{origin.commit}/{quote(path)}"


def _check(url: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise IllocuteError(f"{url}: the checksum is {found}, but should be {wanted}")


def _get(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(MAX_BYTES + 1)
    except (OSError, HTTPException) as error:
        raise IllocuteError(f"{url}: cannot download: {error}") from error
    if len(content) > MAX_BYTES:
        raise IllocuteError(f"{url}: larger than the limit of {MAX_BYTES >> 20} MiB")
    return content
