"""Write files in another format."""

import argparse

from illocute.cli.options import add_files, add_reading, reading
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD


def configure(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "by the output's name")
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.pipeline.converting import convert_files

    if options.output == STANDARD and not options.to:
        raise IllocuteError("name the output with -o, or its format with --to")
    convert_files(
        options.files,
        options.output,
        reading(options),
        output_format=options.to,
        set_aside=options.set_aside,
    )
