"""Write files in another format."""

import argparse

import illocute
from illocute.cli.options import add_files, add_reading, reading_keywords
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD


def configure(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "by the output's name")
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    if options.output == STANDARD and not options.to:
        raise IllocuteError("name the output with -o, or its format with --to")
    illocute.convert(
        options.files,
        options.output,
        output_format=options.to,
        set_aside=options.set_aside,
        **reading_keywords(options),
    )
