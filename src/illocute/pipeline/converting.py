"""From one format to another, with no model."""

import os
from collections.abc import Sequence

import numpy as np

from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS
from illocute.formats.folders import files_in
from illocute.formats.names import STANDARD
from illocute.formats.streams import open_output
from illocute.pipeline.outputs import formats_of, output_format_for, refuse_to_overwrite
from illocute.pipeline.record_store import stored_records


def convert_files(
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] = STANDARD,
    options: ReadOptions | None = None,
    *,
    output_format: str | None = None,
) -> None:
    """Write the records of the inputs, in order, to one output."""
    options, target = options or ReadOptions(), os.fspath(output)
    files = files_in(inputs, options.format)
    refuse_to_overwrite(files, target)
    formats = formats_of(files, options)
    name = output_format or output_format_for(target, formats, len(files))
    if len(files) == 1 and formats == {name} and FORMATS[name].amender:
        amender = registry.amender(name)
        with open_output(target) as write:
            for parse in registry.read(files[0], options):
                write(amender.amend(parse(), {}))
            amender.finish(write)
        return
    with stored_records(files, [target], options, name) as store:
        store.write(np.arange(len(store)))
