"""Score the bundled models and the rules on the test splits. Fails below their floors."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import illocute
from illocute.evaluation.metrics import evaluate
from illocute.evaluation.report import table
from illocute.features.characters import wording
from illocute.formats.examples import Examples, read_examples
from illocute.models.base import Model
from illocute.training.rule_learning import train_rules

Check = tuple[str, Model, Examples, dict[str, float]]


def retyped(examples: Examples, retype: Callable[[str, str], str]) -> Examples:
    names = [examples.scheme.names[label] for label in examples.labels]
    return Examples(examples.scheme, list(map(retype, examples.texts, names)), examples.labels)


def swedish(data: Path) -> Iterator[Check]:
    model = illocute.load("sv")
    test = read_examples([data / "test-set.conllu.bz2"], model.scheme)
    yield "sv: test-set", model, test, {"accuracy": 0.83, "balanced_accuracy": 0.84}
    bare = retyped(test, lambda text, _: wording(text))
    yield "sv: no capitals or marks", model, bare, {"balanced_accuracy": 0.73}
    even = read_examples([data / "test-set-upsampled.conllu.bz2"], model.scheme)
    authors = illocute.load(data / "rule-based.json")
    yield "authors' rules: upsampled", authors, even, {"accuracy": 0.69}
    learnt = train_rules(read_examples([data / "dev-set.conllu.bz2"], model.scheme)).model
    yield "learnt rules: test-set", learnt, test, {"balanced_accuracy": 0.70}


def korean(data: Path) -> Iterator[Check]:
    model = illocute.load("ko")
    test = read_examples([data / "fci_test.txt"], model.scheme)
    yield "ko: fci_test", model, test, {"accuracy": 0.90, "macro_f1": 0.83}
    trained_on = set(read_examples([data / "fci_train_val.txt"], model.scheme).texts)
    unseen = test.select([text not in trained_on for text in test.texts])
    yield "ko: texts not in training", model, unseen, {"accuracy": 0.90}
    clear = test.select(test.labels != model.scheme.find("intonation_dependent"))  # a mark decides
    marked = retyped(clear, lambda text, label: text + ("?" if "question" in label else "."))
    yield "ko: marks added by label", model, marked, {"accuracy": evaluate(model, clear).accuracy}
    typed = read_examples([Path(__file__).with_name("typed_ko.tsv")], model.scheme)
    bare = retyped(typed, lambda text, _: wording(text))
    floor = max(0.88, evaluate(model, bare).accuracy)
    yield "ko: model-written, typed", model, typed, {"accuracy": floor}
    yield "ko: the same, no marks", model, bare, {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    data = parser.parse_args().data
    rows, failures = [], []
    for name, model, examples, floors in (*swedish(data / "swedish"), *korean(data / "korean")):
        result = evaluate(model, examples)
        figures = [
            "{:.3f} ({:.3f}-{:.3f})".format(getattr(result, figure), *result.intervals[figure])
            for figure in ("accuracy", "balanced_accuracy", "macro_f1")
        ]
        if not examples.counts.all():  # means over a few of the classes would mislead
            figures[1:] = "", ""
        rows.append((name, result.count, *figures, result.calibration_error))
        failures += [
            f"{name}: {figure} is {getattr(result, figure):.4f}, below {floor:.4f}"
            for figure, floor in floors.items()
            if getattr(result, figure) < floor
        ]
    print(table(["", "texts", "accuracy", "balanced", "macro-F1", "calibration error"], rows))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
