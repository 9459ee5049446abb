"""Let a model label a pool of texts, and train a new model on those labels."""

import argparse
import shutil
from contextlib import suppress
from functools import partial

from illocute.cli.learning import BALANCES, add_network, add_output, encoder_settings, save
from illocute.cli.options import (
    add_preprocessors,
    add_reading,
    add_seed,
    add_workers,
    preprocessors,
    reading,
)
from illocute.errors import IllocuteError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="POOL", help="unlabelled texts")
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
    add_network(parser, ["student", "frozen", "encoder"])
    add_workers(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.models.folder import require_free

    require_free(options.output)
    settings = encoder_settings(options)
    if settings and options.kind in (None, "student"):
        raise IllocuteError("--encoder needs --kind frozen or --kind encoder")

    from illocute.pipeline.workers import ModelSpec, distributed
    from illocute.training.bootstrap import bootstrap

    spec = ModelSpec.of(options.teacher, preprocessors(options))
    output = options.output.absolute()
    work = options.work or output.with_name(f"{output.name}.illocute-work")
    trained = bootstrap(
        options.files,
        options.teacher,
        settings,
        work=work,
        gold=options.gold,
        validation=[options.validation] if options.validation else [],
        options=reading(options),
        preprocessors=preprocessors(options),
        balance=BALANCES.get(options.balance),
        seed=options.seed,
        threads=options.threads,
        spread=partial(
            distributed, spec=spec, scheduler=options.scheduler, threads=options.threads
        ),
    )
    save(trained, options.output)
    if not options.work:
        with suppress(OSError):
            shutil.rmtree(work)
