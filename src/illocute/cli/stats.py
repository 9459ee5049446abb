"""Report the shares of the acts in a corpus, what follows what, and typical examples."""

import argparse
import sys

from illocute.cli.options import add_preprocessors, add_reading, add_seed, load, natural, reading
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD, suffix_of

FORMS = ("table", "csv", "tsv", "html", "json")
PARTS = ("shares", "transitions", "examples")
_BY_SUFFIX = {"": "table", "txt": "table", "md": "table", "htm": "html"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        default=[STANDARD],
        metavar="FILE",
        help="or a folder; default: standard input",
    )
    add("-m", "--model", help="tag the texts with this model (default: count the files' labels)")
    add(
        "--by",
        action="append",
        default=[],
        metavar="FIELD",
        help="any field, such as speaker, or else year, site or file; repeat it to cross them",
    )
    add("--date-column", metavar="NAME", help="for --by year (default: year, date and the like)")
    correction = parser.add_mutually_exclusive_group().add_argument
    correction(
        "--confusions",
        metavar="SOURCE",
        help="correct by a file from 'evaluate --save-confusions', or by a model's own",
    )
    correction(
        "--uncorrected", action="store_true", help="give the shares as counted (the default)"
    )
    add(
        "--show", action="append", choices=PARTS, help="only this part; repeatable, but not for CSV"
    )
    add("--examples", type=natural, default=3, metavar="N", help="for each label (default: 3)")
    add("-o", "--output", default=STANDARD, help="default: standard output")
    add("--to", choices=FORMS, type=str.lower, help="default: by the output's name, else table")
    add("--json", action="store_const", const="json", dest="to", help="the same as --to json")
    add_seed(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def _form(options: argparse.Namespace) -> str:
    suffix = suffix_of(options.output).removeprefix(".")
    if (form := options.to or _BY_SUFFIX.get(suffix, suffix)) not in FORMS:
        raise IllocuteError(
            f"{options.output}: cannot tell the form of the report from '.{suffix}'; "
            f"name it with --to: {', '.join(FORMS)}"
        )
    if form in ("csv", "tsv") and len(set(options.show or ())) > 1:
        raise IllocuteError(f"{form.upper()} holds one table; give --show once")
    return form


def run(options: argparse.Namespace) -> None:
    import msgspec

    from illocute.formats.folders import files_in
    from illocute.formats.streams import open_output
    from illocute.pipeline.outputs import refuse_to_overwrite
    from illocute.reports import correction, pages, tables
    from illocute.reports.counting import count_labels
    from illocute.reports.groups import Grouping
    from illocute.reports.summary import summarise

    form, name = _form(options), options.model
    if name and options.label_column:
        raise IllocuteError("-m tags the texts anew; to count a --label-column, leave -m out")
    files = files_in(options.files, options.format)
    refuse_to_overwrite(files, options.output)
    model = load(name, options) if name else None
    chosen = correction.named(options.confusions, name) if options.confusions else None

    with open_output(options.output) as write:
        grouping = Grouping(options.by, reading(options), options.date_column)
        counts = count_labels(files, reading(options), grouping, model, options.seed)
        known = model.labels if model else ()
        summary = summarise(counts, chosen, known, options.examples, options.seed)
        parts = options.show or [x for x in PARTS if counts.conversational or x != "transitions"]
        if "transitions" not in parts:
            summary.transitions = []
        if form == "json":
            write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
        elif form == "html":
            write(pages.stats_page(summary, parts).encode())
        elif form == "table":
            write(tables.as_text(summary, parts).encode())
        else:
            write(tables.as_csv(summary, parts[0], "," if form == "csv" else "\t").encode())
            print(tables.headline(summary), file=sys.stderr)
