"""List the utterances of an act, or of a sequence of acts, in their context."""

import argparse
import sys
from itertools import chain, islice

from illocute.cli.options import (
    add_preprocessors,
    add_reading,
    add_seed,
    as_json,
    positive,
    reading,
)
from illocute.cli.reporting import SEPARATORS, TEXT_FORMS, add_corpus, add_output, form_of, opened
from illocute.errors import IllocuteError

SHOWN, MOST_CONTEXT, ROWS_AT_ONCE = 200, 20, 1000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_corpus(parser)
    add(
        "--act",
        action="append",
        required=True,
        metavar="LABEL",
        help="repeat it for a sequence: the act of each next turn",
    )
    add("--other-speaker", action="store_true", help="each next turn is another speaker's")
    add(
        "--context",
        type=int,
        choices=range(MOST_CONTEXT + 1),
        default=1,
        metavar="N",
        help="turns before and after (default: 1)",
    )
    add(
        "-n",
        "--count",
        type=positive,
        metavar="N",
        help=f"draw so many matches at random (default: all for CSV and TSV, else {SHOWN})",
    )
    add_output(parser, TEXT_FORMS)
    add_seed(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.formats.streams import open_output
    from illocute.reports import concordance, pages
    from illocute.reports.tables import csv_lines

    form = form_of(options, TEXT_FORMS)
    if options.other_speaker and not options.act[1:]:
        raise IllocuteError("--other-speaker is for a sequence; give --act twice or more")
    files, model = opened(options)
    query = concordance.Query(options.act, options.context, options.other_speaker)
    search = concordance.Concordance(files, reading(options), query, model)
    with open_output(options.output) as write:
        if form in SEPARATORS:
            found = search.drawn(options.count, options.seed) if options.count else search.hits()
            rows = chain([concordance.HEADER], (hit.row for hit in found))
            while some := list(islice(rows, ROWS_AT_ONCE)):
                write(csv_lines(some, SEPARATORS[form]).encode())
            print(search.headline, file=sys.stderr)
            return
        hits = search.drawn(options.count or SHOWN, options.seed)
        note = search.headline + f" Here are {len(hits):,}, at random." * (len(hits) < search.count)
        if form == "json":
            write(as_json({"note": note, "count": search.count, "hits": hits}))
        elif form == "html":
            write(pages.concordance_page(files, note, hits).encode())
        else:
            write(f"{note}\n\n{concordance.as_text(hits)}".encode())
