"""Score a model on labelled files, compare several, or cross-validate a way of training."""

import argparse
from functools import partial, reduce
from pathlib import Path

from illocute.cli.learning import add_learning, chosen_for_training, labelled, trainer
from illocute.cli.options import (
    add_json,
    add_preprocessors,
    add_reading,
    add_seed,
    load,
    positive,
    print_json,
    reading,
)
from illocute.cli.reporting import figure_form
from illocute.errors import IllocuteError, warn
from illocute.training.kinds import DEFAULT_KIND, KINDS

CHARTS = ("confusions", "scores", "labels", "coverage")
_SAME_VOICES = (
    "the records name fewer than two speakers, so the folds share voices; "
    "expect lower scores on new ones"
)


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
    import numpy as np

    from illocute.data.predictions import NO_LABEL
    from illocute.data.scheme import Scheme
    from illocute.evaluation.comparison import compare
    from illocute.evaluation.metrics import answers, judge
    from illocute.evaluation.report import comparison_report, report
    from illocute.formats.examples import read_examples
    from illocute.formats.streams import open_output
    from illocute.models.loader import locate
    from illocute.pipeline.outputs import refuse_to_overwrite
    from illocute.pipeline.summary import TaggingSummary
    from illocute.reports.pages import evaluation_figure, evaluation_page
    from illocute.training.sources import unlabelled
    from illocute.training.splits import cross_validate, passages, voices

    if not options.folds and (chosen := chosen_for_training(options)):
        raise IllocuteError(f"{chosen[0]} is for cross-validation, and needs --folds")
    if not (options.model or options.folds):
        raise IllocuteError("name a model with -m, or cross-validate with --folds")
    if options.save_confusions and (options.folds or len(options.model) > 1):
        raise IllocuteError("--save-confusions is for one model, named with -m")
    if options.out_of_scope and options.folds:
        raise IllocuteError("--out-of-scope is for models named with -m, and not for --folds")
    if options.chart and not options.figure:
        raise IllocuteError("--chart chooses what --figure draws; name the file with that")
    form = options.figure and figure_form(options.figure)
    outside = unlabelled(options.out_of_scope, reading(options))
    models = {name: load(name, options) for name in options.model}
    for target in filter(None, (options.html, options.figure, options.save_confusions)):
        refuse_to_overwrite([*options.files, *(options.out_of_scope or ())], target)
    if models and not (options.scheme or options.language):
        scheme = reduce(Scheme.joined, (model.scheme for model in models.values()))
        examples = read_examples(options.files, scheme, reading(options))
    else:
        examples = labelled(options, "folds")
    said = {name: answers(model, examples, options.live) for name, model in models.items()}
    for found in said.values():
        TaggingSummary.of(found).warn_of_audio()
    if options.folds:
        kind = options.kind or DEFAULT_KIND
        groups = passages(examples) if kind == "dialogue" else None
        if KINDS[kind].listens and (groups := voices(examples, fewest=2)).name != "speakers":
            warn(_SAME_VOICES)
        train = partial(trainer(options), scheme=examples.scheme)
        said[f"{kind}, {options.folds} folds"] = cross_validate(
            examples, train, options.folds, options.seed, groups=groups, live=options.live
        )

    results = {
        name: judge(found, examples, options.seed, models.get(name), outside)
        for name, found in said.items()
    }
    seen = np.all([found.indices != NO_LABEL for found in said.values()], 0)
    columns = {name: found.indices[seen] for name, found in said.items()}
    differences = compare(examples.labels[seen], columns, options.seed)
    result = next(iter(results.values()))
    if options.html:
        with open_output(options.html) as write:
            write(evaluation_page(results, said, examples, differences).encode())
    if options.figure:
        with open_output(options.figure) as write:
            write(evaluation_figure(results, options.chart or CHARTS[0], form))
    if options.save_confusions:
        confusions = result.confusions(f"texts of {', '.join(Path(f).name for f in options.files)}")
        with open_output(options.save_confusions) as write:
            write(confusions.encoded(locate(options.model[0])))
    if len(results) == 1:
        print_json(result) if options.json else print(report(result))
    elif options.json:
        print_json({"models": results, "differences": differences})
    else:
        print(comparison_report(results, differences))
