"""Running the jobs that fill an output folder: small ones side by side, large ones in turn."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from illocute._util import parallel
from illocute._util.progress import progress
from illocute.errors import InputError
from illocute.formats.base import ReadOptions
from illocute.formats.names import compression_of
from illocute.formats.streams import CHUNK_BYTES

Run = Callable[[list[str], str, ReadOptions], object]
"""Takes some files to one output."""
Jobs = Sequence[tuple[list[str], str]]
Elsewhere = Callable[[Jobs], Container[str]]
"""Picks the outputs that other machines make. Their jobs run side by side, like small ones."""
Rejected = list[tuple[InputError, bytes | None]]
FEW_BLOCKS, USUAL_COMPRESSION = 4 * CHUNK_BYTES, 6


def run_each(
    run: Run, jobs: Jobs, options: ReadOptions, threads: int, elsewhere: Container[str] = ()
) -> None:
    """A file that cannot be read is set aside whole, if the options allow."""

    def one(files: list[str], target: str, options: ReadOptions) -> None:
        try:
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            run(files, target, options)
        except InputError as error:
            options.reject(error, None)

    def beside_others(files: list[str], target: str) -> Rejected:
        """Run a job and return its bad records, to be set aside in the order of the files."""
        rejected: Rejected = []
        keep = options.set_aside and (lambda *bad: rejected.append(bad))
        one(files, target, replace(options, set_aside=keep))
        return rejected

    for small, found in groupby(
        jobs, lambda job: threads > 1 and (job[1] in elsewhere or is_small(job[0]))
    ):
        group = list(found)
        if not small or len(group) == 1:
            for job in group:
                one(*job, options)
            continue
        with progress("tagging", "files", len(group)) as advance:
            for rejected in parallel.in_order((partial(beside_others, *j) for j in group), threads):
                for bad in rejected:
                    options.reject(*bad)
                advance(1)


def is_small(files: list[str]) -> bool:
    sizes = (
        Path(f).stat().st_size * (USUAL_COMPRESSION if compression_of(f) else 1) for f in files
    )
    return sum(sizes) < FEW_BLOCKS
