"""Look at an annotation project, export its labels, or train a model on them."""

import argparse
import sys
from typing import TYPE_CHECKING

from illocute.cli.learning import add_learning, add_min_score, add_output, save, trainer
from illocute.cli.options import (
    add_json,
    add_preprocessors,
    add_reading,
    add_seed,
    add_to,
    print_json,
)
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD

if TYPE_CHECKING:
    from illocute.annotation.project import Project

ACTIONS = {
    "status": "Count the labels.",
    "export": "Write the labelled records, each with its settled or majority label.",
    "train": "Train a model on the labels, with the options of 'illocute train'.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    of = {name: actions.add_parser(name, help=t, description=t) for name, t in ACTIONS.items()}
    for action in of.values():
        action.add_argument("project", metavar="PROJECT", help="a file of 'illocute annotate'")
    add_json(of["status"])
    export = of["export"].add_argument
    export("-o", "--output", default=STANDARD, help="default: standard output")
    add_to(of["export"], "by its name, else as the corpus")
    export("--labeller", metavar="NAME", help="write this labeller's own labels")
    export("--unsure", action="store_true", help="write Other and Unsure too")
    export("--only", choices=("random", "chosen"), help="the random share, or the rest")
    export("--all", action="store_true", help="write the unlabelled records too")
    for add in (add_output, add_min_score, add_seed, add_learning, add_preprocessors):
        add(of["train"])
    add_reading(of["train"], labelled=False)


def run(options: argparse.Namespace) -> None:
    from illocute.annotation.project import Project

    with Project(options.project) as project:
        {"status": _status, "export": _export, "train": _train}[options.action](project, options)


def _status(project: "Project", options: argparse.Namespace) -> None:
    from illocute.annotation.adjudication import status
    from illocute.evaluation.report import table

    found = status(project)
    if options.json:
        return print_json(found)
    return print(
        "{labelled:,} of {records:,} records have a label; {disputed:,} are disputed".format(
            **found
        ),
        table(["label", "items"], list(found["labels"].items())),
        table(["labeller", "labels"], list(found["labellers"].items())),
        sep="\n\n",
    )


def _export(project: "Project", options: argparse.Namespace) -> None:
    from illocute.annotation.export import export

    chosen = {"labeller": options.labeller, "extras": options.unsure, "whole": options.all}
    chosen["random"] = options.only and options.only == "random"
    done = export(project, options.output, options.to, **chosen)
    counts = f"Wrote {done.records:,} records, {done.labelled:,} with a label."
    print(counts, *done.remarks, *["See --unsure."] * bool(done.extras), file=sys.stderr)


def _train(project: "Project", options: argparse.Namespace) -> None:
    from illocute.annotation.export import examples
    from illocute.models.folder import require_free

    if options.scheme or options.language:
        raise IllocuteError("a project has its own scheme; change it with 'annotate --scheme'")
    require_free(options.output)
    if any(project.scheme.dependent) and not (options.kind or options.encoder):
        options.kind = "dialogue"
    train = trainer(options)
    chosen, random = examples(project, options.kind == "dialogue", options.raw)
    remark = f", trained on {len(chosen) + len(random or ()):,} texts; "
    remark += (
        "the scores are from the random share"
        if random
        else "too few were random draws for fair scores"
    )
    save(train(chosen, validation=random), options.output, remark)
