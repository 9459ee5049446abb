"""Print Tables 2 to 4 of Dragone and Lison's paper on fragments, for the MRDA fragments."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from english import dialogues, fragments
from scipy.stats import ttest_rel

from illocute.evaluation.metrics import Evaluation, score
from illocute.evaluation.report import table
from illocute.features.fragments import Features, baseline, extended
from illocute.formats.examples import Examples
from illocute.models.parser import Parser
from illocute.sampling import partition
from illocute.scheme import Scheme
from illocute.training.fragment_classifiers import decision_tree, described, pairs, svm

FOLDS = 10
FEATURE_SETS = {"9 features": baseline, "32 features": extended}
CLASSIFIERS = {"Table 2: decision tree": decision_tree, "Table 3: SVM": svm}


def held_out_answers(
    classifier: Callable[[], Any], features: list[Features], labels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    rows, answers = np.array(features), np.empty_like(labels)
    for fold in range(FOLDS):
        fitted = classifier().fit(rows[folds != fold], labels[folds != fold])
        answers[folds == fold] = fitted.predict(rows[folds == fold])
    return answers


def scored(examples: Examples, answers: np.ndarray) -> Evaluation:
    return score(examples.scheme.names, examples.labels, answers, np.ones(len(answers)))


def overall(result: Evaluation) -> list[float]:
    """Accuracy, and the means of precision, recall and F1 weighted by class size, as in Weka."""
    classes = result.per_class.values()
    precision = sum(c.precision * c.support for c in classes) / result.count
    return [result.accuracy, precision, result.accuracy, result.weighted_f1]


def by_class(first: Evaluation, last: Evaluation) -> str:
    rows = [
        (name, one.support, *(x for c in (one, other) for x in (c.precision, c.recall, c.f1)))
        for (name, one), other in zip(first.per_class.items(), last.per_class.values(), strict=True)
        if one.support
    ]
    figures = [f"{who}: {x}" for who in ("baseline", "final") for x in ("P", "R", "F1")]
    return table(["Table 4", "count", *figures], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--parser", default="en_core_web_sm", help="a spaCy model")
    options = parser.parse_args()
    meetings = dialogues(options.data, "mrda", ["train", "val"], Scheme.load("en"))
    examples = fragments(meetings, "train")
    examples = examples.select(examples.in_context.antecedents == 1)  # as in the paper
    parsed = pairs(examples, Parser(options.parser))
    folds = partition(np.arange(len(examples)), examples.labels, [1] * FOLDS, seed=0)
    print(f"{len(examples):,} model-labelled fragments that follow their antecedents.\n")

    runs = []
    for title, classifier in CLASSIFIERS.items():
        rows = []
        for name, features in FEATURE_SETS.items():
            described_pairs = described(parsed, features)
            runs.append(held_out_answers(classifier, described_pairs, examples.labels, folds))
            rows.append((name, *overall(scored(examples, runs[-1]))))
        print(table([title, "accuracy", "precision", "recall", "F1"], rows), end="\n\n")

    ends = runs[0], runs[-1]
    print(by_class(*(scored(examples, answers) for answers in ends)), end="\n\n")
    first, last = (np.bincount(folds, a == examples.labels) / np.bincount(folds) for a in ends)
    test = ttest_rel(last, first)
    print(
        "The baseline is the tree with 9 features, and the final system the SVM with 32. Paired "
        f"t-test on the folds' accuracies: t = {test.statistic:.2f}, p = {test.pvalue:.4f}."
    )


if __name__ == "__main__":
    main()
