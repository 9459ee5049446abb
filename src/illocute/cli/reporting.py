"""What the commands that report on a corpus share: their input, and the form of their output."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from illocute.cli.options import add_inputs, load
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD, suffix_of

if TYPE_CHECKING:
    from illocute.models.base import Model

TEXT_FORMS = ("table", "csv", "tsv", "html", "json")
FIGURE_FORMS = ("svg", "pdf", "png")
SEPARATORS = {"csv": ",", "tsv": "\t"}
_BY_SUFFIX = {"": "table", "txt": "table", "md": "table", "htm": "html"}


def add_corpus(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-m", "--model", help="tag the texts with this model (default: use the files' labels)"
    )


def add_groups(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="FIELD",
        help="any field, or else year, site, file or folder; repeat it to cross them",
    )
    parser.add_argument(
        "--date-column", metavar="NAME", help="for --by year (default: year, date and the like)"
    )


def add_output(parser: argparse.ArgumentParser, forms: Sequence[str]) -> None:
    add = parser.add_argument
    add("-o", "--output", default=STANDARD, help="default: standard output")
    add("--to", choices=forms, type=str.lower, help="default: by the output's name, else table")
    add("--json", action="store_const", const="json", dest="to", help="the same as --to json")


def form_of(options: argparse.Namespace, forms: Sequence[str]) -> str:
    suffix = suffix_of(options.output).removeprefix(".")
    if (form := options.to or _BY_SUFFIX.get(suffix, suffix)) not in forms:
        raise IllocuteError(
            f"{options.output}: cannot tell the form of the report from '.{suffix}'; "
            f"name it with --to: {', '.join(forms)}"
        )
    return form


def figure_form(path: str) -> str:
    if (form := suffix_of(path).removeprefix(".")) not in FIGURE_FORMS:
        raise IllocuteError(f"{path}: a figure's name must end in .svg, .pdf or .png")
    return form


def opened(options: argparse.Namespace) -> tuple[list[str], "Model | None"]:
    """The files, which the output must not replace, and the model if one is named."""
    from illocute.formats.folders import files_in
    from illocute.pipeline.outputs import refuse_to_overwrite

    if options.model and options.label_column:
        raise IllocuteError("-m tags the texts anew; to use a --label-column, leave -m out")
    files = files_in(options.files, options.format)
    refuse_to_overwrite(files, options.output)
    return files, load(options.model, options) if options.model else None
