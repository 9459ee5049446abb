"""Let a model label a pool of texts, and train a new model on those labels."""

import argparse
from contextlib import suppress
from typing import TYPE_CHECKING

from illocute.cli.learning import add_min_score, add_network, add_output, save, trainer
from illocute.cli.options import (
    add_preprocessors,
    add_reading,
    add_seed,
    add_workers,
    positive,
    reading,
)
from illocute.errors import IllocuteError
from illocute.training.kinds import KINDS

if TYPE_CHECKING:
    from illocute.training.language_model import LanguageModel


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pool", nargs="+", metavar="POOL", help="unlabelled texts")
    parser.add_argument(
        "-m",
        "--teacher",
        required=True,
        help="a bundled name, a model folder, a rule file, or the address of an OpenAI-compatible "
        "server, such as http://localhost:8080/v1",
    )
    add_output(parser)
    add_min_score(parser)
    parser.add_argument(
        "--gold", nargs="+", default=[], metavar="FILE", help="labelled texts to learn from too"
    )
    parser.add_argument(
        "--validation", metavar="FILE", help="labelled texts to calibrate and score on"
    )
    llm = parser.add_argument_group(
        "a language model as teacher", "Its key, if it needs one, is read from ILLOCUTE_API_KEY."
    )
    llm.add_argument("--llm", metavar="NAME", help="the server's model (default: its only one)")
    llm.add_argument("--scheme", help="a bundled name or a file (default: the labels of --gold)")
    llm.add_argument(
        "--budget", type=positive, metavar="N", help="the most texts to ask about (default: 500)"
    )
    llm.add_argument(
        "--concurrency", type=positive, metavar="N", help="requests open at once (default: 4)"
    )
    add_seed(parser)
    add_network(parser, [name for name, kind in KINDS.items() if kind.distils])
    add_workers(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def _language_model(options: argparse.Namespace) -> "LanguageModel | None":
    from dataclasses import replace

    from illocute.formats.examples import read_examples
    from illocute.training.language_model import LanguageModel

    names = ("llm", "scheme", "budget", "concurrency")
    given = {name: value for name in names if (value := getattr(options, name))}
    if "://" not in options.teacher:
        for name in given:
            raise IllocuteError(
                f"--{name} is for a --teacher that is an address, such as http://localhost:8080/v1"
            )
        return None
    if options.gold and not options.scheme:
        read = replace(reading(options), format=None)
        given["scheme"] = read_examples(options.gold, None, read).scheme
    return LanguageModel(options.teacher, name=given.pop("llm", None), **given)


def run(options: argparse.Namespace) -> None:
    from illocute.models.folder import require_free

    require_free(options.output)
    output, llm = options.output.absolute(), _language_model(options)
    scratch = None if options.work or llm else output.with_name(f"{output.name}.illocute-work")
    model = trainer(options)(
        options.gold,
        teacher=llm or options.teacher,
        validation=options.validation,
        work=options.work or scratch,
        threads=options.threads,
        scheduler=options.scheduler,
    )
    save(model, options.output)
    if scratch:
        with suppress(OSError):  # only our own files: the folder stays if it holds any other
            for file in (
                *scratch.glob("teacher-labels-*.sqlite*"),
                *scratch.glob("vectors-*.sqlite*"),
            ):
                file.unlink()
            scratch.rmdir()
