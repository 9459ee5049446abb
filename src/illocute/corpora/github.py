"""Checked downloads from GitHub, or from a mirror with the same layout."""

import hashlib
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import msgspec

from illocute._util.atomic import staged
from illocute._util.progress import progress
from illocute.corpora.catalogue import File, Origin, Series
from illocute.corpora.requesting import NotFoundError, get, opened, read_file
from illocute.errors import IllocuteError

RAW, API = "https://raw.githubusercontent.com", "https://api.github.com"
ARCHIVES = "https://codeload.github.com"
MOST_ONE_BY_ONE = 100
"""More files than this are taken from one archive of the repository."""


class ListedFile(msgspec.Struct):
    """A file in a folder listing. `sha` is its git object name."""

    name: str
    sha: str
    type: str


class TreeEntry(msgspec.Struct):
    path: str
    sha: str


class Tree(msgspec.Struct):
    tree: list[TreeEntry]


T = TypeVar("T")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def lines_sha256(contents: Iterable[bytes]) -> str:
    """One checksum for some text files, whichever line ends they have."""
    digest = hashlib.sha256()
    for number, content in enumerate(contents):
        digest.update(b"\0" * bool(number) + b"\n".join(content.splitlines()))
    return digest.hexdigest()


def git_object_name(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class GitHub:
    def __init__(self, mirror: str | None = None) -> None:
        if mirror is not None and not mirror.startswith(("http://", "https://")):
            raise IllocuteError(f"{mirror}: a mirror's address must begin with http:// or https://")
        hosts = (mirror.rstrip("/"),) * 3 if mirror else (RAW, API, ARCHIVES)
        self._raw, self._api, self._archives = hosts

    def download(self, file: File, target: Path) -> None:
        """Fetch the file, unless it is there already. Another file in its place is left alone."""
        if target.exists():
            if sha256(target.read_bytes()) != file.sha256:
                raise IllocuteError(
                    f"{target}: differs from the published file; move it away to download it anew"
                )
            return
        save(target, self._checked(file, file.path, sha256, file.sha256))

    def download_series(self, series: Series, target: Path) -> None:
        """The same for a folder. Until it is whole, its files are kept in a hidden one."""
        names = series.names
        if target.exists():
            files = [target / name for name in names]
            if lines_sha256(f.read_bytes() for f in files if f.is_file()) != series.sha256:
                raise IllocuteError(
                    f"{target}: differs from the published folder; move it away to download it anew"
                )
            return
        partial = target.with_name(f".{target.name}.partial")
        wanted = {posixpath.join(series.path, name): partial / name for name in names}
        missing = {path: file for path, file in wanted.items() if not file.exists()}
        with progress("downloading", "files", len(missing)) as advance:
            if len(missing) > MOST_ONE_BY_ONE:
                with suppress(NotFoundError):  # a mirror need not have archives
                    self._extract(series, missing, advance)
            for path, file in missing.items():
                save(file, get(self._url(series, path)))
                advance(1)
        found = lines_sha256(file.read_bytes() for file in wanted.values())
        if found != series.sha256:
            shutil.rmtree(partial)
        _check(self._url(series, series.path), found, series.sha256)
        partial.rename(target)

    def _extract(
        self, origin: Origin, missing: dict[str, Path], advance: Callable[[int], None]
    ) -> None:
        """Save the files that the repository's archive has, and take them from `missing`."""
        url = f"{self._archives}/{origin.repository}/tar.gz/{origin.commit}"
        try:
            with opened(url) as response, tarfile.open(fileobj=response, mode="r|gz") as archive:
                for member in archive:
                    path = member.name.partition("/")[2]
                    if path in missing and member.isfile():
                        content = archive.extractfile(member)
                        assert content is not None
                        save(missing.pop(path), read_file(content, url))
                        advance(1)
                    if not missing:
                        return
        except (tarfile.TarError, zlib.error) as error:
            raise IllocuteError(f"{url}: the archive is cut short or damaged: {error}") from error

    def listing(self, folder: Origin) -> list[ListedFile]:
        path = f"contents/{quote(folder.path)}?ref={folder.commit}"
        return [
            entry for entry in self._ask(folder, path, list[ListedFile]) if entry.type == "file"
        ]

    def tree(self, folder: Origin) -> list[ListedFile]:
        """All that is under the folder, at any depth, named by its path from there."""
        found = self._ask(folder, f"git/trees/{folder.commit}?recursive=1", Tree).tree
        under = f"{folder.path}/"
        return [
            ListedFile(x.path.removeprefix(under), x.sha, "file")
            for x in found
            if x.path.startswith(under)
        ]

    def _ask(self, origin: Origin, path: str, kind: type[T]) -> T:
        url = f"{self._api}/repos/{origin.repository}/{path}"
        try:
            return msgspec.json.decode(get(url), type=kind)
        except msgspec.DecodeError as error:
            raise IllocuteError(f"{url}: not a folder listing: {error}") from error

    def content(self, folder: Origin, entry: ListedFile) -> bytes:
        return self._checked(folder, f"{folder.path}/{entry.name}", git_object_name, entry.sha)

    def _checked(
        self, origin: Origin, path: str, digest: Callable[[bytes], str], wanted: str
    ) -> bytes:
        content = get(url := self._url(origin, path))
        _check(url, digest(content), wanted)
        return content

    def _url(self, origin: Origin, path: str) -> str:
        return f"{self._raw}/{origin.repository}/{origin.commit}/{quote(path)}"


def _check(url: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise IllocuteError(f"{url}: the checksum is {found}, but should be {wanted}")


def save(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with staged(target) as draft:
        draft.write_bytes(content)
