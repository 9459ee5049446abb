"""Measure how far labellers agree, and merge their labels."""

import argparse
import sys
from dataclasses import replace

from illocute.cli.options import add_json, add_reading, add_seed, add_to, print_json, reading
from illocute.errors import IllocuteError
from illocute.formats.names import STANDARD


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a labelled file for each labeller, or a project"
    )
    parser.add_argument(
        "--usable", action="store_true", help="count Other and Unsure as missing, not as labels"
    )
    parser.add_argument("--scheme", help="a bundled name or a file, whose aliases then match")
    parser.add_argument("--merge", metavar="OUT", help="write each item with its majority label")
    add_to(parser, "by its name, else as the input")
    add_json(parser)
    add_seed(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.annotation.adjudication import agreement
    from illocute.annotation.files import Comparison
    from illocute.annotation.project import Project, is_project
    from illocute.data.scheme import Scheme
    from illocute.evaluation.agreement import agree
    from illocute.evaluation.report import agreement_report
    from illocute.pipeline.outputs import refuse_to_overwrite

    files, target = options.files, options.merge
    refuse_to_overwrite(files, target or STANDARD)
    if target == STANDARD:
        raise IllocuteError("--merge needs a file, since the report goes to standard output")
    if projects := list(filter(is_project, files)):
        if files[1:] or target:
            raise IllocuteError(
                f"{projects[0]}: give a project alone; 'illocute project export' merges its labels"
            )
        with Project(files[0]) as project:
            result = agreement(project, options.usable, options.seed)
    elif not files[1:]:
        raise IllocuteError(f"{files[0]}: give two or more files, or an annotation project")
    else:
        scheme = options.scheme and Scheme.load(options.scheme)
        comparison = Comparison(files, replace(reading(options), scheme=scheme), options.usable)
        result = agree(files, comparison.items, options.seed)
        if target:
            ties = comparison.merge(target, options.to)
            remark = f"; {ties:,} are tied and have no label" * bool(ties)
            print(f"Wrote {len(comparison.items):,} items to {target}{remark}.", file=sys.stderr)
    print_json(result) if options.json else print(agreement_report(result))
