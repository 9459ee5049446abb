"""Options that have the same name and meaning in every command."""

import argparse
from typing import TYPE_CHECKING, Any

import illocute
from illocute.formats.catalogue import READABLE, WRITABLE
from illocute.formats.names import STANDARD

if TYPE_CHECKING:
    from illocute.formats.base import ReadOptions
    from illocute.models.base import Model


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not '{text}'")
    return int(text)


def natural(text: str) -> int:
    if not text.isdecimal() or int(text) >= 1 << 32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to 2^32 - 1, not '{text}'")
    return int(text)


def fraction(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"must lie between 0 and 1, not '{text}'")
    return float(text)


def add_to(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--to",
        choices=WRITABLE,
        type=str.lower,
        metavar="FORMAT",
        help=f"the output format (default: {default}): %(choices)s",
    )


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        default=[STANDARD],
        metavar="FILE",
        help="or a folder; default: standard input",
    )


def add_files(parser: argparse.ArgumentParser, default_format: str) -> None:
    """For a command that takes files or folders to a file or a folder."""
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        default=STANDARD,
        help="a file, or a folder to get one for each input; default: standard output",
    )
    add_to(parser, default_format)
    parser.add_argument(
        "--set-aside", metavar="FILE", help="write bad records here, as JSON Lines, and go on"
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=positive, metavar="N", help="blocks tagged at once (default: one a core)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run the model on this Dask cluster's workers"
    )


def add_preprocessors(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for rules, where a record lacks a parse or a sentiment")
    group.add_argument("--parser", metavar="NAME", help="a spaCy model (default: by language)")
    group.add_argument(
        "--sentiment",
        metavar="NAME",
        help="a model of ours or Hugging Face's (default: by language)",
    )
    group.add_argument(
        "--raw", action="store_true", help="use these even where the file has its own"
    )


def load(model: str, options: argparse.Namespace) -> "Model":
    return illocute.load(model, parser=options.parser, sentiment=options.sentiment)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=natural, default=0, help="for random choices (default: 0)")


def add_reading(parser: argparse.ArgumentParser, labelled: bool) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "--format",
        choices=READABLE,
        type=str.lower,
        metavar="FORMAT",
        help="default: from the file name; %(choices)s",
    )
    group.add_argument("--encoding", help="default: UTF-8, UTF-16, Windows-1252 or CP949, as fits")
    group.add_argument("--text-column", metavar="NAME", help="the column or field with the text")
    for name in ("speaker", "dialogue"):
        group.add_argument(f"--{name}-column", metavar="NAME", help=f"default: {name}")
    group.add_argument(
        "--tier",
        dest="tiers",
        action="append",
        default=[],
        metavar="NAME",
        help="an ELAN or TextGrid tier with utterances, such as A or 'tx@*'; repeatable",
    )
    group.add_argument(
        "--sheet",
        dest="sheets",
        action="append",
        default=[],
        metavar="NAME",
        help="default: each sheet of a workbook that has a text column; repeatable",
    )
    if labelled:
        group.add_argument(
            "--label-column", metavar="NAME", help="the column or field with the label"
        )


def reading_keywords(options: argparse.Namespace) -> dict[str, Any]:
    from illocute.pipeline.keywords import READING

    return {name: value for name, value in vars(options).items() if name in READING}


def reading(options: argparse.Namespace) -> "ReadOptions":
    from illocute.pipeline.keywords import read_options

    return read_options(reading_keywords(options))


def as_json(value: object) -> bytes:
    import msgspec

    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def print_json(value: object) -> None:
    print(as_json(value).decode(), end="")
