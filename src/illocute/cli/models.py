"""List the bundled models, or show the card of one model."""

import argparse

from illocute.cli.options import add_json, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help="a bundled name or a model folder")
    add_json(parser)


def run(options: argparse.Namespace) -> None:
    from illocute.evaluation.report import table
    from illocute.models.loader import bundled, describe

    if options.model:
        model = describe(options.model)
        print_json(model) if options.json else print(model.card.rstrip())
        return
    models = [describe(path) for path in bundled().values()]
    if options.json:
        print_json(models)
    else:
        rows = [(m.name, m.kind, f"{m.size / 1e6:.1f} MB", ", ".join(m.labels)) for m in models]
        print(table(["model", "kind", "size", "labels"], rows))
