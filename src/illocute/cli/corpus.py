"""Filter, sample, shuffle, de-duplicate, split, balance or merge files, or draw an audit."""

import argparse
import sys
from typing import TYPE_CHECKING

from illocute.cli.options import (
    add_inputs,
    add_reading,
    add_seed,
    add_to,
    fraction,
    positive,
    reading,
)
from illocute.cli.reporting import add_groups
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD

if TYPE_CHECKING:
    from illocute.formats.base import ReadOptions

ACTIONS = {
    "filter": "Keep the records with certain values, or without certain texts.",
    "sample": "Draw records at random, and keep their order.",
    "audit": "Draw a blind sample to label, for 'stats --audit'.",
    "shuffle": "Put the records in a random order.",
    "dedupe": "Keep the first record with each text.",
    "split": "Divide the records, stratified by label, with no text in two parts.",
    "balance": "Keep equally many records of each label.",
    "merge": "Join files, even of different formats.",
}
AUDITED = 300
USUAL_SHARES = {2: [0.8, 0.2], 3: [0.8, 0.1, 0.1]}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    of = {name: actions.add_parser(name, help=t, description=t) for name, t in ACTIONS.items()}
    keep = of["filter"].add_argument
    keep(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="FIELD=VALUE",
        help="such as speech_act=question; repeat it for more values, or for more conditions",
    )
    keep(
        "--not-in",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out its texts, in whatever case and punctuation; repeatable",
    )
    keep("--alone", action="store_true", help="without the turns back to a fragment's antecedent")
    size = of["sample"].add_mutually_exclusive_group(required=True)
    size.add_argument("-n", "--count", type=positive, metavar="N", help="how many")
    size.add_argument("--share", type=fraction, help="what share of them")
    of["audit"].add_argument(
        "-n", "--count", type=positive, default=AUDITED, metavar="N", help=f"default: {AUDITED}"
    )
    add_groups(of["audit"])
    for name in ("sample", "shuffle", "split"):
        of[name].add_argument("--alone", action="store_true", help="do not keep dialogues whole")
    of["dedupe"].add_argument(
        "--loose", action="store_true", help="ignore letter case and punctuation too"
    )
    split = of["split"].add_argument
    split("-o", "--output", nargs="+", required=True, metavar="OUT", help="a file for each part")
    split("--shares", nargs="+", type=_weight, help="default: 80 20, or 80 10 10")
    split("--group", metavar="NAME", help="keep records with the same value of this field together")
    split(
        "--drop-shared",
        action="store_true",
        help="keep a text that several groups have only in the last part with it",
    )
    size = of["balance"].add_mutually_exclusive_group()
    size.add_argument("-n", "--count", type=positive, metavar="N", help="default: as the rarest")
    size.add_argument("--up", action="store_true", help="repeat records to match the commonest")
    for name, action in of.items():
        add_inputs(action)
        if name != "split":
            action.add_argument("-o", "--output", default=STANDARD, help="default: standard output")
        add_to(action, f"by its name, else {'csv' if name == 'audit' else 'as the input'}")
        add_seed(action)
        add_reading(action, labelled=True)


def _condition(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not (field.strip() and equals):
        raise argparse.ArgumentTypeError(f"must be FIELD=VALUE, not '{text}'")
    return field, value


def _weight(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"must be above 0, not '{text}'")
    return float(text)


def _shares(options: argparse.Namespace) -> list[float]:
    shares = options.shares or USUAL_SHARES.get(len(options.output), [])
    if len(shares) != len(options.output) or len(shares) < 2:
        raise IllocuteError("give two or more outputs, and as many --shares as outputs")
    if options.drop_shared and not options.group:
        raise IllocuteError("--drop-shared needs a --group")
    return shares


def _draw_audit(files: list[str], read: "ReadOptions", options: argparse.Namespace) -> None:
    from illocute.formats.fields import LABEL
    from illocute.reports.audit.drawing import write_sample
    from illocute.reports.groups import Grouping

    grouping = Grouping(options.by, read, options.date_column)
    records, strata = write_sample(
        files, options.output, options.count, grouping, read, options.to, options.seed
    )
    groups = f", evenly from {strata:,} groups" * (strata > 1)
    print(
        f"Drew {options.count:,} of {records:,} records{groups}. "
        f"Write each one's act in {LABEL}, or open the file with 'illocute annotate'.",
        file=sys.stderr,
    )


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from illocute.formats import registry
    from illocute.formats.folders import files_in
    from illocute.pipeline import filtering, reshaping
    from illocute.pipeline.record_output import rewriting

    action, seed, read, remark = options.action, options.seed, reading(options), ""
    targets = options.output if action == "split" else [options.output]
    shares = _shares(options) if action == "split" else []
    files = files_in(options.files, read.format)
    read = registry.with_any_labels(files, read)
    if action == "audit":
        _draw_audit(files, read, options)
        return
    read = registry.with_labels(files[0], read) if action == "balance" else read
    if action == "filter":
        if not (options.where or options.not_in):
            raise IllocuteError("say what to keep, with --where or --not-in")
        barred = filtering.wordings(options.not_in, options.output, read)
    with rewriting(files, targets, read, options.to) as (store, write):
        match action:
            case "filter":
                found, allowed = filtering.matching(store, options.where, barred)
                chosen = [
                    found if options.alone else filtering.with_antecedents(store, found, allowed)
                ]
                if len(chosen[0]) > len(found):
                    remark = f" Of those, {len(found):,} match; the rest lead up to them."
            case "sample":
                count = options.count or round(options.share * len(store))
                chosen = [reshaping.sample(store, count, seed, options.alone)]
            case "shuffle":
                chosen = [reshaping.shuffle(store, seed, options.alone)]
            case "dedupe":
                kept, conflicts = reshaping.dedupe(store, options.loose)
                chosen = [kept]
                remark = f" Of those left out, {conflicts:,} had another label." * bool(conflicts)
            case "balance":
                chosen = [reshaping.balance(store, options.count, options.up, seed)]
            case "split":
                whole = store.is_talk and not (options.group or options.alone)
                chosen = (whole and reshaping.split_talk(store, shares, seed)) or reshaping.split(
                    store, shares, options.group, options.drop_shared, seed
                )
            case _:
                chosen = [np.arange(len(store))]
        write(*chosen)
    counts = " and ".join(f"{len(rows):,}" for rows in chosen)
    print(f"Read {len(store):,} records and wrote {counts}.{remark}", file=sys.stderr)
