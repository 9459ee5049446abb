"""Train a model on your own labelled texts."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from illocute.cli.options import add_reading, add_seed, positive, reading
from illocute.errors import IllocuteError

BALANCES = {"natural": 0.0, "between": 0.5, "equal": 1.0}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts with their labels")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the new model's folder")
    parser.add_argument("--scheme", help="a bundled name or a file (default: the labels in use)")
    parser.add_argument(
        "--kind",
        choices=("student", "encoder"),
        default="student",
        help="a fast student (default), or the fine-tuned --teacher itself",
    )
    parser.add_argument(
        "--balance",
        choices=BALANCES,
        default="natural",
        help="the class shares to calibrate for (default: natural, as in the files)",
    )
    parser.add_argument(
        "--validation", metavar="FILE", help="default: a part of the labelled texts"
    )
    add_seed(parser)
    group = parser.add_argument_group("teacher")
    group.add_argument(
        "--teacher", metavar="ENCODER", help="a Hugging Face name or folder to fine-tune"
    )
    group.add_argument(
        "--pool", nargs="+", default=[], metavar="FILE", help="texts for it to label"
    )
    group.add_argument("--epochs", type=positive, metavar="N", help="its passes (default: 4)")
    group.add_argument("--rate", type=_rate, help="its learning rate (default: 5e-5)")
    group.add_argument("--batch", type=positive, metavar="N", help="its batch size (default: 32)")
    group.add_argument(
        "--work", type=Path, metavar="FOLDER", help="keep it and its labels for reuse"
    )
    add_reading(parser, labelled=True)


def _rate(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"must lie between 0 and 1, not '{text}'")
    return float(text)


def run(options: argparse.Namespace) -> None:
    from illocute.evaluation.report import summary_table
    from illocute.formats.examples import read_examples, read_texts
    from illocute.models.folder import require_free
    from illocute.scheme import Scheme

    for name in ("pool", "epochs", "rate", "batch", "work"):
        if getattr(options, name) and not options.teacher:
            raise IllocuteError(f"--{name} needs a --teacher")
    if options.kind == "encoder" and (not options.teacher or options.pool or options.work):
        raise IllocuteError("--kind encoder needs a --teacher, and takes no --pool or --work")
    require_free(options.output)
    read = reading(options)
    examples = read_examples(options.files, options.scheme and Scheme.load(options.scheme), read)
    if not options.scheme:
        examples.scheme.name = options.output.absolute().name
    validation = (
        read_examples([options.validation], examples.scheme, read) if options.validation else None
    )
    pool = read_texts(options.pool, replace(read, format=None))

    from illocute.training.fitting import train_encoder, train_student
    from illocute.training.settings import Plan, TeacherSettings

    chosen = {
        name: value for name in ("epochs", "rate", "batch") if (value := getattr(options, name))
    }
    teachers = [TeacherSettings(options.teacher, **chosen)] if options.teacher else []
    balance = BALANCES[options.balance]
    if options.kind == "encoder":
        trained = train_encoder(
            examples, teachers[0], validation=validation, balance=balance, seed=options.seed
        )
    else:
        plan = Plan(tuple(teachers), balance=balance, seed=options.seed)
        trained = train_student(examples, plan, pool=pool, validation=validation, work=options.work)
    trained.model.save(options.output)
    skipped = (
        f" ({examples.skipped:,} more had no text or no usable label)" if examples.skipped else ""
    )
    print(f"Saved {options.output}, trained on {len(examples):,} texts{skipped}.", file=sys.stderr)
    if trained.held_out:
        print(f"On {trained.held_out.count:,} held-out texts:", file=sys.stderr)
        print(summary_table(trained.held_out), file=sys.stderr)
