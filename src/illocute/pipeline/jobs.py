"""From the paths that a user names to runs with one output each, and what those set aside."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from illocute._util.overwriting import inputs_protected
from illocute.errors import IllocuteError, InputError, warn
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import named
from illocute.formats.folders import contents, is_folder, name_passed_over
from illocute.formats.names import STANDARD, compression_of, stem_of, suffix_of
from illocute.formats.streams import open_output
from illocute.pipeline.mirroring import Elsewhere, Run, run_each
from illocute.pipeline.outputs import formats_of, own_format, refuse_to_overwrite


class Job(NamedTuple):
    files: list[str]
    target: str


@inputs_protected()
def run_jobs(
    run: Run,
    inputs: Sequence[str],
    output: str,
    options: ReadOptions,
    output_format: str | None = None,
    set_aside: str | None = None,
    threads: int = 1,
    elsewhere: Elsewhere | None = None,
) -> None:
    """Run once or, if the output is a folder, once for each file."""
    if not inputs:
        raise IllocuteError("no input is named: the list of paths is empty")
    places, passed_over = [], []
    for path in inputs:
        if not is_folder(path):
            places.append((path, Path(Path(path).name)))
            continue
        files, others = contents(path, options.format, output)
        under = Path(Path(path).resolve().name if len(inputs) > 1 else "")
        places += [(file, under / Path(file).relative_to(path)) for file in files]
        passed_over += others
    files = [file for file, _ in places]
    mirrored = wants_folder(inputs, output)
    jobs = _mirror(places, output, options, output_format) if mirrored else [Job(files, output)]
    targets = [job.target for job in jobs]
    refuse_to_overwrite(files, *targets, *filter(None, [set_aside]))
    with setting_aside(set_aside, options) as options:
        if mirrored:
            run_each(run, jobs, options, threads, elsewhere(jobs) if elsewhere else ())
        else:
            run(files, output, options)
    name_passed_over(passed_over)


def wants_folder(inputs: Sequence[str], output: str) -> bool:
    if is_folder(output) or output.endswith(("/", os.sep)):
        return True
    new = output != STANDARD and not Path(output).exists() and not Path(output).suffix
    return new and any(map(is_folder, inputs))


def _mirror(
    places: list[tuple[str, Path]], folder: str, options: ReadOptions, output_format: str | None
) -> list[Job]:
    """Each file keeps its name and format, as far as that format can hold labels."""
    files = [file for file, _ in places]
    if STANDARD in files:
        raise IllocuteError(f"{folder}: is a folder; name a file to write to")
    refuse_to_overwrite(files)
    names = []
    for file, place in places:
        formats = formats_of([file], options)
        suffix = usual = named(
            name := output_format or own_format(formats, options.split)
        ).suffixes[0]
        suffix += f".{packed}" if (packed := compression_of(file)) else ""
        kept = formats == {name} and usual.lower() == suffix_of(file)
        short = place if kept else place.with_name(stem_of(file) + suffix)
        names.append((short, place if kept else place.with_name(place.name + suffix)))
    taken = Counter(str(short).casefold() for short, _ in names)
    targets = [
        str(folder / (short if taken[str(short).casefold()] == 1 else long))
        for short, long in names
    ]
    counts = Counter(map(str.casefold, targets))
    for target in targets:
        if counts[target.casefold()] > 1:
            raise IllocuteError(f"{target}: two inputs have this name; give their folders instead")
    return [Job([file], target) for file, target in zip(files, targets, strict=True)]


@contextmanager
def setting_aside(path: str | None, options: ReadOptions) -> Iterator[ReadOptions]:
    """Yield options under which each bad record goes to this file, as a line of JSON."""
    if path is None:
        yield options
        return
    count, first = 0, ""
    with open_output(path) as write:

        def keep(error: InputError, record: bytes | None) -> None:
            nonlocal count, first
            count, first = count + 1, first or str(error)
            written = None if record is None else record.decode(errors="backslashreplace")
            fault = {
                "file": error.file,
                "line": error.line,
                "cause": error.cause,
                "record": written,
            }
            write(msgspec.json.encode(fault) + b"\n")

        yield replace(options, set_aside=keep)
    if count:
        warn(f"Set {count:,} aside in {path}. The first: {first}")
