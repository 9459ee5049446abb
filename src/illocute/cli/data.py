"""Download public corpora from their sources, or list them."""

import argparse
import sys
from pathlib import Path

from illocute.errors import IllocuteError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpora",
        nargs="*",
        metavar="CORPUS",
        help="a name, a group such as pools, or all; none lists them",
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("data"), help="default: data")
    parser.add_argument("--mirror", metavar="URL", help="a server to use instead of GitHub")


def run(options: argparse.Namespace) -> None:
    from illocute.corpora.catalogue import catalogue
    from illocute.corpora.download import download
    from illocute.corpora.github import GitHub
    from illocute.evaluation.report import table

    known = catalogue()
    if not options.corpora:
        rows = [(name, corpus.credit, corpus.licence) for name, corpus in known.items()]
        print(table(["corpus", "what", "licence"], rows))
    chosen: list[str] = []
    for name in options.corpora:
        group = [other for other in known if name in ("all", other.partition("/")[0])]
        if name not in known and not group:
            raise IllocuteError(f"unknown corpus '{name}'; choose from {', '.join(known)} or all")
        chosen += [name] if name in known else group
    for name in dict.fromkeys(chosen):
        corpus, folder = known[name], options.output / name
        download(corpus, folder, GitHub(options.mirror))
        print(f"{folder}: {corpus.credit} ({corpus.licence})", file=sys.stderr)
