"""Let a model label a pool of texts, and train a new model on those labels."""

import argparse
from contextlib import suppress

from illocute.cli.learning import add_network, add_output, save, trainer
from illocute.cli.options import (
    add_preprocessors,
    add_reading,
    add_seed,
    add_workers,
)
from illocute.training.kinds import KINDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pool", nargs="+", metavar="POOL", help="unlabelled texts")
    parser.add_argument(
        "-m", "--teacher", required=True, help="a bundled name, a model folder or a rule file"
    )
    add_output(parser)
    parser.add_argument(
        "--gold", nargs="+", default=[], metavar="FILE", help="labelled texts to learn from too"
    )
    parser.add_argument(
        "--validation", metavar="FILE", help="labelled texts to calibrate and score on"
    )
    add_seed(parser)
    add_network(parser, [name for name, kind in KINDS.items() if kind.distils])
    add_workers(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.models.folder import require_free

    require_free(options.output)
    output = options.output.absolute()
    work = options.work or output.with_name(f"{output.name}.illocute-work")
    model = trainer(options)(
        options.gold,
        teacher=options.teacher,
        validation=options.validation,
        work=work,
        threads=options.threads,
        scheduler=options.scheduler,
    )
    save(model, options.output)
    if not options.work:
        with suppress(OSError):  # only our own files: the folder stays if it holds any other
            for file in (*work.glob("teacher-labels-*.sqlite*"), *work.glob("vectors-*.sqlite*")):
                file.unlink()
            work.rmdir()
