"""What the recipes of the bundled models share: their options, and the model's card."""

import argparse
from pathlib import Path

from illocute.evaluation.metrics import evaluate
from illocute.evaluation.report import summary_table
from illocute.formats.examples import Examples
from illocute.models.folder import require_free
from illocute.training.card import Trained, labels_section

LARGE_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
SMALL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def base_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-o", "--output", type=Path, default=Path(f"{name}-rebuilt"))
    return parser


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    given = parser.parse_args()
    require_free(given.output)
    return given


def teaching_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = base_parser(name, description)
    parser.add_argument(
        "--pool", nargs="+", type=Path, help="unlabelled texts, instead of the usual"
    )
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    return parser


def options(name: str, description: str | None) -> argparse.Namespace:
    return parsed(teaching_parser(name, description))


def finish(trained: Trained, test: Examples, output: Path) -> None:
    """Fill in the card's template and save the model. Only now is the test split used."""
    model = trained.model
    template = (
        Path(__file__)
        .with_name(f"{model.scheme.name}_card.md".replace("-", "_"))
        .read_text("utf-8")
    )
    model.card = template.format(
        labels=labels_section(trained),
        held_out=trained.held_out and summary_table(trained.held_out),
        test=summary_table(evaluate(model, test)),
    )
    model.save(output)
    print(model.card)
