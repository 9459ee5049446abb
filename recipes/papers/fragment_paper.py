"""Print Tables 2 to 4 of Dragone and Lison's paper on fragments, for the MRDA fragments."""

import argparse
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import ttest_rel

from illocute._util.sampling import partition
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import Evaluation, score
from illocute.evaluation.report import table
from illocute.features.fragments import Features, baseline, extended
from illocute.formats.examples import Examples
from illocute.models.rule_based.parser import Parser
from illocute.training.active import ActiveLearner
from illocute.training.fragment_classifiers import decision_tree, described, pairs, svm
from recipes.data.english import dialogues, fragments

FOLDS = 10
MORE, BATCH = 100, 10
ADDITIONS = {f", {MORE} more at random": "random", f", {MORE} more by entropy": "entropy"}
FEATURE_SETS = {"9 features": baseline, "32 features": extended}
CLASSIFIERS = {"Table 2: decision tree": decision_tree, "Table 3: SVM": svm}


def following(meetings: Examples, name: str) -> Examples:
    """As in the paper, only the fragments whose antecedent is the turn before."""
    examples = fragments(meetings, name)
    return examples.select(examples.in_context.antecedents == 1)


def additions(examples: Examples, pool: Examples, folds: np.ndarray, strategy: str) -> np.ndarray:
    """For each fold, a mask of the pool: what a learner asks for that has not seen the fold."""
    (turns, rows, _), offered = examples.in_context, pool.in_context.rows
    names = np.array(pool.scheme.names)[np.r_[pool.labels, examples.labels]]
    oracle = dict(zip(np.r_[offered, rows].tolist(), names.tolist(), strict=True))
    learner, masks = ActiveLearner(turns, pool.scheme, strategy, rows=offered), []
    for fold in range(FOLDS):
        known = rows[folds != fold].tolist()
        for _ in range(MORE // BATCH):
            learner.teach({row: oracle[row] for row in known})
            known += learner.select(BATCH)
        masks.append(np.isin(offered, known))
    return np.array(masks)


def held_out_answers(
    classifier: Callable[[], Any],
    features: list[Features],
    labels: np.ndarray,
    folds: np.ndarray,
    added: np.ndarray,
) -> np.ndarray:
    """The rows past those of `folds` are never tested; `added` says which each fold learns from."""
    rows, answers = np.array(features), np.empty_like(folds)
    for fold in range(FOLDS):
        training = np.r_[folds != fold, added[fold]]
        fitted = classifier().fit(rows[training], labels[training])
        answers[folds == fold] = fitted.predict(rows[np.flatnonzero(folds == fold)])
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
    examples, pool = following(meetings, "train"), following(meetings, "more")
    pool = pool.select(~np.isin(pool.in_context.rows, examples.in_context.rows))
    folds = partition(np.arange(len(examples)), examples.labels, [1] * FOLDS, seed=0)
    print(f"{len(examples):,} model-labelled fragments that follow their antecedents.\n")

    added = {"": np.zeros((FOLDS, len(pool)), bool)}
    added |= {name: additions(examples, pool, folds, x) for name, x in ADDITIONS.items()}
    asked = np.concatenate(list(added.values())).any(0)
    known = examples + pool.select(asked)
    parsed = pairs(known, Parser(options.parser))
    features = {name: described(parsed, chosen) for name, chosen in FEATURE_SETS.items()}

    runs = []
    for title, classifier in CLASSIFIERS.items():
        rows = []
        for (more, masks), (name, values) in product(added.items(), features.items()):
            runs.append(held_out_answers(classifier, values, known.labels, folds, masks[:, asked]))
            rows.append((name + more, *overall(scored(examples, runs[-1]))))
        print(table([title, "accuracy", "precision", "recall", "F1"], rows), end="\n\n")

    ends = runs[0], runs[-1]
    print(by_class(*(scored(examples, answers) for answers in ends)), end="\n\n")
    first, last = (np.bincount(folds, a == examples.labels) / np.bincount(folds) for a in ends)
    test = ttest_rel(last, first)
    print(
        "The baseline is the tree with 9 features, and the final system the SVM with 32 and the "
        f"{MORE} labels chosen by entropy. Paired t-test on the folds' accuracies: "
        f"t = {test.statistic:.2f}, p = {test.pvalue:.4f}."
    )


if __name__ == "__main__":
    main()
