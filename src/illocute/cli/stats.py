"""Report the shares of the acts in a corpus, how groups and years differ, and what follows what."""

import argparse
import sys
from typing import TYPE_CHECKING

from illocute.cli.options import add_preprocessors, add_reading, add_seed, as_json, natural, reading
from illocute.cli.reporting import (
    FIGURE_FORMS,
    SEPARATORS,
    TEXT_FORMS,
    add_corpus,
    add_groups,
    add_output,
    form_of,
    opened,
)
from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute.reports.counting import Counts
    from illocute.reports.results import CorpusReport

FORMS = (*TEXT_FORMS, *FIGURE_FORMS)
PARTS = ("shares", "differences", "trends", "plan", "transitions", "examples")
FEW_GROUPS = 6
"""With more, their differences are shown only on request."""
WIDTH = 5.0


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_corpus(parser)
    add_groups(parser)
    correction = parser.add_mutually_exclusive_group().add_argument
    correction(
        "--audit",
        action="append",
        metavar="SAMPLE",
        help="correct by a random sample with true labels: a file or a project; repeatable",
    )
    correction(
        "--confusions",
        metavar="SOURCE",
        help="correct by a file from 'evaluate --save-confusions', or by a model's own",
    )
    correction(
        "--uncorrected", action="store_true", help="give the shares as counted (the default)"
    )
    add("--audit-column", metavar="NAME", help="the sample's column with the true labels")
    add(
        "--width",
        type=_points,
        metavar="POINTS",
        help=f"say how many more labels give intervals so many points wide (default: {WIDTH:g})",
    )
    add(
        "--cluster",
        metavar="FIELD",
        help="what makes utterances alike, or none (default: dialogue, else thread, else speaker)",
    )
    add("--show", action="append", choices=PARTS, help="only this part; repeatable")
    add("--examples", type=natural, default=3, metavar="N", help="for each label (default: 3)")
    add_output(parser, FORMS)
    add_seed(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def _points(text: str) -> float:
    if not 0.1 <= (points := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError(f"must be 0.1 to 100 percentage points, not '{text}'")
    return points


def _check(options: argparse.Namespace, form: str) -> None:
    shown = set(options.show or ())
    if form in (*SEPARATORS, *FIGURE_FORMS) and len(shown) > 1:
        what = "table" if form in SEPARATORS else "chart"
        raise IllocuteError(f"{form.upper()} holds one {what}; give --show once")
    if not options.audit and (options.audit_column or options.width or "plan" in shown):
        raise IllocuteError("--audit-column, --width and --show plan need an --audit")
    if "differences" in shown and not options.by:
        raise IllocuteError("--show differences needs groups; name their field with --by")
    if "trends" in shown and "year" not in map(str.casefold, options.by):
        raise IllocuteError("--show trends needs --by year")


def _usual_parts(counts: "Counts", form: str) -> list[str]:
    if form in (*SEPARATORS, *FIGURE_FORMS):
        return ["shares"]
    shown = {"differences": len(counts.groups) <= FEW_GROUPS, "transitions": counts.conversational}
    return [part for part in PARTS if shown.get(part, True)]


def run(options: argparse.Namespace) -> None:
    from illocute.formats.folders import files_in
    from illocute.formats.streams import open_output
    from illocute.pipeline.outputs import refuse_to_overwrite
    from illocute.reports import correction, tables
    from illocute.reports.audit.matching import Matcher
    from illocute.reports.audit.sample import read_sample
    from illocute.reports.counting import Counts
    from illocute.reports.groups import Clustering, Grouping
    from illocute.reports.summary import Summary

    form, read, seed = form_of(options, FORMS), reading(options), options.seed
    _check(options, form)
    files, model = opened(options)
    chosen = correction.named(options.confusions, options.model) if options.confusions else None
    grouping, matcher = Grouping(options.by, read, options.date_column), None
    if options.audit:
        refuse_to_overwrite(samples := files_in(options.audit), options.output)
        sample = read_sample(samples, read, options.audit_column)
        matcher = Matcher(sample, [*read.voice_names, *grouping.fields], seed)

    with open_output(options.output) as write:
        counts = Counts(read, grouping, Clustering(options.cluster, read), matcher, seed)
        counts.read(files, model)
        parts = options.show or _usual_parts(counts, form)
        summary = Summary(counts, chosen, model.scheme if model else None)
        report = summary.report(parts, options.examples, (options.width or WIDTH) / 100, seed)
        write(_written(report, parts, form))
    if form in (*SEPARATORS, *FIGURE_FORMS):
        print(tables.headline(report), file=sys.stderr)


def _written(report: "CorpusReport", parts: list[str], form: str) -> bytes:
    from illocute.reports import pages, tables

    if form == "json":
        return as_json(report)
    if form == "html":
        return pages.stats_page(report, parts).encode()
    if form == "table":
        return tables.as_text(report, parts).encode()
    if form in SEPARATORS:
        return tables.as_csv(report, parts[0], SEPARATORS[form]).encode()
    figure, caption = pages.stats_figure(report, parts[0], form)
    print(caption, file=sys.stderr)
    return figure
