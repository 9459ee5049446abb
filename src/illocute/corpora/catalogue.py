"""The corpora that `illocute data` knows, as data."""

from pathlib import Path

import msgspec


class Origin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A file or folder in a GitHub repository, at a fixed commit."""

    repository: str
    commit: str
    path: str


class File(Origin, frozen=True):
    sha256: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class PoolPart(Origin, frozen=True):
    pattern: str
    """Which files of the folder to take `# text` comments from."""
    most: int | None = None


class Series(Origin, frozen=True):
    """A folder of many small text files, with one checksum for all their lines."""

    stems: str
    """The files' names without `.txt`, in order, with spaces between them."""
    sha256: str

    @property
    def names(self) -> list[str]:
        return [f"{stem}.txt" for stem in self.stems.split()]


class Corpus(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    credit: str
    licence: str
    files: tuple[File, ...] = ()
    pool: tuple[PoolPart, ...] = ()
    series: tuple[Series, ...] = ()


def catalogue() -> dict[str, Corpus]:
    content = Path(__file__).with_name("catalogue.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Corpus])
