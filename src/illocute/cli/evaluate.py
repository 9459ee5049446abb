"""Score a model on labelled files, compare several, or cross-validate a way of training."""

import argparse
from pathlib import Path

import illocute
from illocute.cli.learning import add_learning, training_keywords
from illocute.cli.options import (
    add_json,
    add_preprocessors,
    add_reading,
    add_seed,
    positive,
    print_json,
)
from illocute.cli.reporting import figure_form
from illocute.errors import IllocuteError

CHARTS = ("confusions", "scores", "labels", "coverage")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts with their true labels")
    parser.add_argument(
        "-m",
        "--model",
        action="append",
        default=[],
        help="a bundled name, a model folder or a rule file; repeat it to compare",
    )
    parser.add_argument(
        "--folds", type=positive, metavar="N", help="cross-validate, with the options of 'train'"
    )
    parser.add_argument("--live", action="store_true", help="give a model no later turns")
    parser.add_argument(
        "--out-of-scope", nargs="+", metavar="FILE", help="texts that should get no label"
    )
    parser.add_argument("--html", metavar="FILE", help="also write the report as a page")
    parser.add_argument("--figure", metavar="FILE", help="also write a chart, as SVG, PDF or PNG")
    parser.add_argument("--chart", choices=CHARTS, help=f"for --figure (default: {CHARTS[0]})")
    parser.add_argument(
        "--save-confusions", metavar="FILE", help="keep the model's errors, for 'stats' to correct"
    )
    add_json(parser)
    add_seed(parser)
    add_learning(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.evaluation.report import comparison_report, report
    from illocute.formats.streams import open_output
    from illocute.models.loader import locate
    from illocute.pipeline.outputs import refuse_to_overwrite
    from illocute.reports import pages

    if options.save_confusions and (options.folds or len(options.model) > 1):
        raise IllocuteError("--save-confusions is for one model, named with -m")
    if options.chart and not options.figure:
        raise IllocuteError("--chart chooses what --figure draws; name the file with that")
    form = options.figure and figure_form(options.figure)
    targets = filter(None, (options.html, options.figure, options.save_confusions))
    refuse_to_overwrite([*options.files, *(options.out_of_scope or ())], *targets)
    found = illocute.compare(
        options.model,
        options.files,
        folds=options.folds,
        out_of_scope=options.out_of_scope,
        live=options.live,
        **training_keywords(options),
    )
    first, *others = found.models.values()
    if options.html:
        with open_output(options.html) as write:
            write(pages.evaluation_page(found).encode())
    if options.figure:
        with open_output(options.figure) as write:
            write(pages.evaluation_figure(found.models, options.chart or CHARTS[0], form))
    if options.save_confusions:
        confusions = first.confusions(f"texts of {', '.join(Path(f).name for f in options.files)}")
        with open_output(options.save_confusions) as write:
            write(confusions.encoded(locate(options.model[0])))
    if options.json:
        print_json({"models": found.models, "differences": found.differences} if others else first)
    else:
        print(comparison_report(found.models, found.differences) if others else report(first))
