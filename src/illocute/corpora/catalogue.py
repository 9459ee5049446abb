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


class Corpus(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    credit: str
    licence: str
    files: tuple[File, ...]
    pool: tuple[PoolPart, ...] = ()


def catalogue() -> dict[str, Corpus]:
    content = Path(__file__).with_name("catalogue.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Corpus])
