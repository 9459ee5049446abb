"""Print the Korean paper's Tables 4 and 5, on its text module, beside ours."""

import argparse
from pathlib import Path

import numpy as np

import illocute
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import evaluate
from illocute.evaluation.report import table, with_interval
from illocute.features.characters import wording
from illocute.formats.examples import read_examples

TABLE_4 = [  # macro-F1 and accuracy
    ("BiLSTM with attention", 0.7977, 0.8869),
    ("a variant", 0.7691, 0.8706),
    ("a variant", 0.7811, 0.8807),
    ("a variant", 0.7700, 0.8745),
    ("a variant", 0.7822, 0.8746),
]
TABLE_5 = [  # a row for each predicted label and a column for each true one
    [586, 6, 5, 3, 2, 2, 7],
    [6, 1692, 34, 111, 44, 15, 81],
    [0, 30, 1720, 44, 32, 2, 17],
    [6, 4, 33, 1090, 4, 19, 20],  # with 40 for the first 4, the accuracy would be 0.8869
    [1, 7, 12, 6, 82, 1, 0],
    [0, 12, 1, 11, 1, 68, 1],
    [2, 42, 10, 15, 7, 1, 194],
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    given, scheme = parser.parse_args(), Scheme.load("ko")
    train, test = (
        read_examples([given.data / "korean" / f"fci_{name}.txt"], scheme)
        for name in ("train_val", "test")
    )
    known = set(map(wording, train.texts))
    unseen = test.select([wording(text) not in known for text in test.texts])
    models = {
        kind: illocute.train(train, kind=kind, epochs=given.epochs, seed=given.seed)
        for kind in ("char-bilstm", "char-cnn")
    }
    models["bundled ko"] = illocute.load("ko")
    results = {name: evaluate(model, test) for name, model in models.items()}

    rows = [(f"paper: {name}", f1, accuracy, "") for name, f1, accuracy in TABLE_4]
    for name, result in results.items():
        on_unseen = evaluate(models[name], unseen).accuracy
        rows.append((name, result.macro_f1, with_interval(result, "accuracy"), on_unseen))
    print(table(["Table 4", "macro-F1", "accuracy", f"on {len(unseen):,} unseen texts"], rows))

    ours = np.transpose(results["char-bilstm"].confusion_matrix)
    cells = [
        (name, *(f"{own} ({paper})" for own, paper in zip(*counts, strict=True)))
        for name, *counts in zip(scheme.names, ours, TABLE_5, strict=True)
    ]
    short = [label.aliases[-1] for label in scheme.labels]
    print(f"\n{table(['Table 5: predicted / true; ours (paper)', *short], cells)}")


if __name__ == "__main__":
    main()
