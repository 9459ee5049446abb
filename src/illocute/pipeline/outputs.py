"""An output's format; keeping it from replacing an input, and its paths from breaking."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse, islice
from pathlib import Path

from illocute._util.overwriting import inputs_protected, protect, refuse_input
from illocute._util.paths import relative
from illocute.data.fields import AUDIO, AUDIO_FOLDER
from illocute.errors import IllocuteError
from illocute.formats import registry
from illocute.formats.base import Block, ReadOptions
from illocute.formats.catalogue import FORMATS, Format, format_of, named
from illocute.formats.names import STANDARD, is_recording, suffix_of
from illocute.formats.writing import Columns, Writer


def formats_of(files: Iterable[str], options: ReadOptions) -> set[str]:
    """The formats of the inputs. A recording counts as JSON Lines."""
    return {
        "jsonl"
        if is_recording(file) and not options.format
        else registry.input_format(file, options)
        for file in files
    }


def own_format(input_formats: set[str], split: bool = False) -> str:
    """That of the inputs, if they have but one and it has room for labels, and for any parts."""
    own = FORMATS[min(input_formats, default="jsonl")]
    has_room = own.writable and not own.lines and (own.holds_parts or not split)
    return own.name if len(input_formats) == 1 and has_room else "jsonl"


def output_format_for(target: str, input_formats: set[str], files: int = 1) -> str:
    """That of the suffix, which may be one that the inputs' format shares; or else their own."""
    if suffix := suffix_of(target):
        own = FORMATS[min(input_formats, default="jsonl")]
        alike = len(input_formats) == 1 and own.writable and suffix in own.suffixes
        return own.name if alike else format_of(target, "--to")
    own = FORMATS[own_format(input_formats)]
    return "jsonl" if not own.resumes or (files > 1 and not own.joins) else own.name


def writer_for(
    files: list[str],
    target: str,
    options: ReadOptions,
    output_format: str | None,
    adds_fields: bool,
) -> Writer:
    """For tagging. An input that has the output's format is kept whole."""
    formats = formats_of(files, options)
    name = output_format or output_format_for(target, formats, len(files))
    if adds_fields and named(name).lines:
        raise IllocuteError(f"{target}: plain lines have no room for more fields; write .jsonl")
    own = named(name)
    keeps = own.amender and (own.joins or len(files) == 1) and (own.typed or not options.split)
    if formats == {name} and keeps:
        return registry.amender(name)
    return new_writer(name, target, options, formats)


def format_for_parts(
    files: list[str], target: str, options: ReadOptions, output_format: str | None
) -> Format:
    """A file whose structure holds its records has no place for their parts."""
    formats = formats_of(files, options)
    format = named(output_format or output_format_for(target, formats, len(files)))
    if format.name not in formats or format.holds_parts:
        return format
    if output_format or suffix_of(target):
        raise IllocuteError(
            f"{files[0]}: {format.name} has no place for the parts of its own utterances; "
            "write another format, as with --to jsonl or --to csv"
        )
    return FORMATS["jsonl"]


def new_writer(name: str, target: str, options: ReadOptions, input_formats: set[str]) -> Writer:
    """For a file made of records, which must not pass for the input with all else gone."""
    if name in input_formats and FORMATS[name].amender and not FORMATS[name].binary:
        raise IllocuteError(
            f"{target}: joining or reordering {name} would lose all but its utterances; "
            "write another format, such as .jsonl, or tag the files into a folder"
        )
    return registry.writer(name, target, options, input_formats)


@inputs_protected()
def refuse_to_overwrite(files: Sequence[str], *targets: str) -> None:
    """Refuse a missing input, or an output that is an input or another output, before any work.

    It also protects inputs that are opened only after an output has been written.
    """
    inputs = [file for file in files if file != STANDARD]
    for file in filterfalse(os.path.exists, inputs):
        raise IllocuteError(f"{file}: no such file")
    protect(inputs)
    places = set()
    for target in targets:
        refuse_input(None if target == STANDARD else target)
        if (place := target if target == STANDARD else os.path.realpath(target)) in places:
            raise IllocuteError(f"{target}: two outputs are the same file")
        places.add(place)


def moves(file: str, target: str) -> bool:
    """Whether the output is known to lie in another folder than the input."""
    old, new = (Path(name).parent.resolve() for name in (file, target))
    return old != new and target not in (STANDARD, "/dev/stdout")


def way_to(folder: Path, target: str) -> Path:
    """A folder as seen from that of the output; for standard output, from the current one."""
    old, new = folder.resolve(), Path("" if target == "/dev/stdout" else target).parent.resolve()
    return Path(relative(old, new))


def audio_folders(file: str, target: str) -> Callable[[str, str], str | None]:
    """From a record's `audio` and `audio_folder` to the `audio_folder` that it needs in the output.

    That lets `audio` stay as it was written.
    """
    way = lru_cache(lambda folder: way_to(Path(file).parent / folder.strip(), target).as_posix())
    return lambda audio, folder: (
        way(folder) if audio.strip() and not Path(audio.strip()).is_absolute() else folder or None
    )


def relinked(block: Block, target: str) -> Columns:
    """The `audio_folder` of each record, if the output lies elsewhere than its recordings."""
    if not (block.has_audio and moves(block.file, target)):
        return {}
    _, fields = block.columns((AUDIO, AUDIO_FOLDER))
    rows = (islice(column, len(block.texts)) for column in fields)
    return {AUDIO_FOLDER: list(map(audio_folders(block.file, target), *rows))}
