"""From one format to another, with no model."""

import os
from functools import partial

import numpy as np

from illocute._util.paths import PathLike, Paths, path_list
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS
from illocute.formats.names import STANDARD
from illocute.formats.streams import open_output
from illocute.pipeline.jobs import run_jobs
from illocute.pipeline.outputs import formats_of, output_format_for
from illocute.pipeline.record_output import rewriting


def convert_files(
    inputs: Paths,
    output: PathLike = STANDARD,
    options: ReadOptions | None = None,
    *,
    output_format: str | None = None,
    set_aside: PathLike | None = None,
) -> None:
    """As `illocute.convert`, with the options for reading as a whole."""
    run_jobs(
        partial(_convert, output_format=output_format),
        path_list(inputs),
        os.fspath(output),
        options or ReadOptions(),
        output_format,
        None if set_aside is None else os.fspath(set_aside),
    )


def _convert(
    files: list[str], target: str, options: ReadOptions, output_format: str | None
) -> None:
    formats = formats_of(files, options)
    name = output_format or output_format_for(target, formats, len(files))
    if len(files) == 1 and formats == {name} and FORMATS[name].amender:
        amender = registry.amender(name)
        with open_output(target) as write:
            for parse in registry.read(files[0], options):
                write(amender.amend(parse(), {}))
            amender.finish(write)
        return
    with rewriting(files, [target], options, name) as (store, write_rows):
        write_rows(np.arange(len(store)))
