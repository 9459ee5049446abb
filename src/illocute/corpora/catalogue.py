"""The corpora that `illocute data` knows, as data."""

import posixpath
from pathlib import Path

import msgspec

HERE = Path(__file__).parent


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
    """Text files under a folder, with one checksum for all their lines."""

    stems: str = ""
    """The files' names without `.txt`, in order, with spaces between them."""
    sha256: str = ""
    listed_in: str = ""
    """Or a file in `file_lists`. Each line has a folder and its files, with tabs between them."""

    @property
    def names(self) -> list[str]:
        if not self.listed_in:
            return [f"{stem}.txt" for stem in self.stems.split()]
        lines = (HERE / "file_lists" / self.listed_in).read_text("utf-8").splitlines()
        rows = (line.split("\t") for line in lines)
        return [posixpath.join(folder, name) for folder, *names in rows for name in names]


class Clips(Origin, frozen=True):
    """Recordings `wav/STEM.wav` with their `transcript/STEM.txt`, anywhere under a folder."""

    stems: str


class Corpus(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    credit: str
    licence: str
    files: tuple[File, ...] = ()
    pool: tuple[PoolPart, ...] = ()
    series: tuple[Series, ...] = ()
    clips: Clips | None = None


def catalogue() -> dict[str, Corpus]:
    """By the folder that each one fills."""
    content = (HERE / "catalogue.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Corpus])
