"""The files that a project was made from, which no output may replace."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from illocute._util.overwriting import inspecting, protect
from illocute._util.paths import PathLike, relative
from illocute.annotation.project import Project
from illocute.data.scheme import Scheme
from illocute.errors import IllocuteError
from illocute.formats.names import is_recording, suffix_of
from illocute.models.folder import checksum


def remember(project: Project, files: Iterable[PathLike]) -> None:
    """Add those of the files that exist to the project's sources."""
    folder = project.path.resolve().parent
    paths = [relative(Path(file).resolve(), folder) for file in files if Path(file).is_file()]
    project.change(sources=list(dict.fromkeys([*project.settings.sources, *paths])))


def protect_sources(project: Project, target: str) -> None:
    """Protect the sources by their paths, and the target if it is one that has been moved."""
    settings = project.settings
    # A project without sources knows only the names of its corpus files.
    protect(map(project.path_of, settings.sources or settings.corpus))
    if settings.model and Path(settings.model).is_absolute():
        protect([settings.model, *Path(settings.model).rglob("*")])
    if is_recording(target):
        recordings = project.query("SELECT DISTINCT audio FROM items WHERE audio NOT NULL")
        protect(project.path_of(stored) for (stored,) in recordings)
    if Path(target).is_file() and _is_source(project, Path(target)):
        protect(target)


def _is_source(project: Project, file: Path) -> bool:
    with inspecting(file), suppress(IllocuteError):
        if checksum(file) in project.settings.checksums:
            return True
        return suffix_of(file.name) == ".json" and Scheme.load(file.absolute()) == project.scheme
    return False
