"""Score the English models on their test splits, and time them beside fastText."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import illocute
from benchmarks.timing import best_rates, timed
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import answers, judge
from illocute.evaluation.report import table, with_interval
from illocute.formats.examples import Examples
from illocute.models.base import Model
from recipes.data.english import changed, dialogues, fragments

FLOORS = {"en": 0.91, "en-fine": 0.63, "en-nsu": 0.88}
COPIES = 12


def scores(model: Model, test: Examples, live: bool) -> list[object]:
    found = answers(model, test, live)
    result = judge(found, test)
    if found.antecedents is None:
        return [result.accuracy, with_interval(result, "accuracy"), result.macro_f1, "", ""]
    classes = np.array(model.scheme.dependent)
    right = (found.probabilities * classes).argmax(1) == test.labels
    among = [float(right[classes[test.labels]].mean()), result.antecedent_accuracy]
    return [result.accuracy, with_interval(result, "accuracy"), result.macro_f1, *among]


def accuracy(data: Path) -> list[str]:
    rows, failures = [], []
    for name, floor in FLOORS.items():
        model = illocute.load(name)
        test = dialogues(data, "mrda", ["test"], Scheme.load(name.removesuffix("-nsu")))
        test = fragments(test, "test") if any(model.scheme.dependent) else test
        reached, *figures = scores(model, test, live=False)
        failures += [f"{name}: accuracy is {reached:.4f}, below {floor}"] * (reached < floor)
        rows.append((f"{name}, {len(test):,} turns", *figures))
        if model.context_window.ahead:
            rows.append(("live", *scores(model, test, live=True)[1:]))
        rows.append(("no punctuation", *scores(model, changed(test, bare=True), False)[1:]))
        rows.append(("no speakers", *scores(model, changed(test, nameless=True), False)[1:]))
    print(table(["", "accuracy", "macro-F1", "fragments, best of 15", "antecedents"], rows))
    return failures


def speed(data: Path, folder: Path) -> None:
    import fasttext

    def with_previous(examples: Examples) -> list[str]:
        return [f"{a} | {b}" for a, b in zip(["", *examples.texts], examples.texts, strict=False)]

    rows = []
    for name in FLOORS:
        model, tags = illocute.load(name), Scheme.load(name.removesuffix("-nsu"))
        known, test = (dialogues(data, "mrda", [split], tags) for split in ("train", "test"))
        pairs, labels = with_previous(known), known.labels
        if any(model.scheme.dependent):
            labelled = fragments(known, "more")
            pairs, labels = [pairs[row] for row in labelled.in_context.rows], labelled.labels
        lines = (f"__label__{label} {pair}\n" for label, pair in zip(labels, pairs, strict=True))
        (folder / "train").write_text("".join(lines), "utf-8")
        # With fewer threads, fastText can stop on NaN in training. It predicts on one regardless.
        peer = fasttext.train_supervised(str(folder / "train"), wordNgrams=2, thread=12, verbose=0)
        pairs = with_previous(test) * COPIES
        turns = [
            {"text": turn.text, "speaker": turn.speaker, "dialogue": Path(turn.file).stem}
            for turn in test.utterances * COPIES
        ]
        few = len(test)
        ours, theirs, live, single = best_rates(
            {
                "ours": (partial(model.tag, turns, threads=1), len(turns)),
                "theirs": (partial(peer.predict, pairs), len(pairs)),
                "live": (lambda c=model.live(), t=turns[:few]: [*map(c.tag, t)], few),  # noqa: B008
                "single": (lambda m=peer, p=pairs[:few]: [m.predict([x]) for x in p], few),
            }
        ).values()
        (folder / "in.jsonl").write_text("".join(json.dumps(t) + "\n" for t in turns) * 5)
        seconds, _ = timed("tag", folder / "in.jsonl", "-m", name, "-o", folder / "out.jsonl")
        rates = map(round, (ours, theirs, live, single, 5 * len(turns) / seconds))
        rows.append((name, f"{ours / theirs:.2f}", *rates))
    header = ["model.tag", "fastText", "live", "fastText, one a call", "illocute tag, JSON Lines"]
    print(table(["turns a second", "times fastText", *header], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--speed", action="store_true", help="time them instead of scoring them")
    options = parser.parse_args()
    if not options.speed:
        sys.exit("\n".join(accuracy(options.data)) or None)
    with tempfile.TemporaryDirectory() as folder:
        speed(options.data, Path(folder))


if __name__ == "__main__":
    main()
