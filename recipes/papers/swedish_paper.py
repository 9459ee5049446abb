"""Print the Swedish paper's Tables 1 and 2 beside ours, and the comparison that it lacks."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

import illocute
from illocute._util.storage import Memo, database, name_of
from illocute.data.normalisation import tidy
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.evaluation.metrics import RESAMPLES, Evaluation, evaluate, interval, score
from illocute.evaluation.report import table
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples, read_examples, read_texts
from illocute.models.base import Model
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.bootstrap import MIXING
from illocute.training.distillation import Distillation
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.base import SoftLearner
from illocute.training.learners.frozen import fit_head
from illocute.training.rule_learning import train_rules
from illocute.training.settings import FrozenSettings
from recipes.bundled.bundling import LARGE_ENCODER

SEEDS = 5
SIZES = (500, 2_000, 5_000, 15_000)
GOLD, RULES, BOTH = "gold labels only", "rule labels only", "both"
TABLE_1 = {"baseline": (0.25, 0.10), "rules": (0.69, 0.70), "neural": (0.74, 0.74)}
TABLE_2 = {  # precision, recall and F1, in the order of the scheme
    "rules": [(0.53, 0.74, 0.62), (0.96, 0.92, 0.94), (0.76, 0.60, 0.67), (0.64, 0.51, 0.57)],
    "neural": [(0.60, 0.70, 0.64), (0.94, 0.93, 0.92), (0.72, 0.75, 0.73), (0.72, 0.57, 0.63)],
}

Runs = dict[tuple[str, int], np.ndarray]
"""For each kind of training and size of pool, a row of answers on the test set for each seed."""


def train_networks(
    gold: Examples, pool: list[str], teacher: Model, test: list[str], encoder: str, work: Path
) -> Runs:
    pool = list(map(tidy, pool))
    network = EncoderNetwork(encoder, len(gold.scheme.labels), punctuation=True)
    with database(work / f"paper-{name_of(encoder)}.sqlite") as connection:
        texts = list(dict.fromkeys(gold.texts + test + pool))
        rows = Memo(connection, network.head.in_features).rows(texts, network.sentence_vectors)
    row_of = {text: row for row, text in enumerate(texts)}

    def vectors(some: list[str]) -> np.ndarray:
        return rows[[row_of[text] for text in some]]

    class Head(SoftLearner):
        """The frozen encoder's last layer alone, on the vectors that are already here."""

        def fit_shards(self, shards, scheme, seed, word_vectors):
            return fit_head(shards, vectors, FrozenSettings(encoder), seed)

    def answers(head: torch.nn.Linear) -> np.ndarray:
        return head(torch.from_numpy(vectors(test))).argmax(1).numpy()

    said = teacher.tag(pool)
    said.probabilities = np.eye(len(gold.scheme.labels), dtype=np.float32)[said.indices]

    def distilled(size: int, beside: Examples, seed: int) -> np.ndarray:
        chosen = np.random.default_rng(seed).permutation(np.flatnonzero(said.indices >= 0))[:size]
        labelled = [([Utterance(pool[row]) for row in chosen], said.take(chosen))]
        with database(None) as scratch:
            drawn = LabelledPool(scratch, gold.scheme, labelled, seed)
            return answers(Distillation(teacher, Head(), drawn, MIXING).fit(beside, seed))

    runs = {(GOLD, 0): np.array([answers(Head().fit(gold, seed)) for seed in range(SEEDS)])}
    for name, beside in ((RULES, gold.select([])), (BOTH, gold)):
        for size in (*(size for size in SIZES if size < len(pool)), len(pool)):
            runs[name, size] = np.array([distilled(size, beside, s) for s in range(SEEDS)])
    return runs


def resampled(answers: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Balanced accuracy, over seeds: as observed, then for draws of both sentences and seeds.

    Every call draws the same sentences, so differences between the results are paired.
    """
    sentences, seeds = np.random.default_rng(0), np.random.default_rng(1)
    right, figures = answers == gold, []
    for draw in range(RESAMPLES + 1):
        rows = sentences.integers(len(gold), size=len(gold)) if draw else np.arange(len(gold))
        runs = right[seeds.integers(len(right), size=len(right))] if draw else right
        figures.append(
            np.mean(np.bincount(gold[rows], runs.mean(0)[rows]) / np.bincount(gold[rows]))
        )
    return np.array(figures)


def spread(figures: np.ndarray, sign: str = "") -> str:
    low, high = interval(figures[1:])
    return f"{figures[0]:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def plot(curves: dict[tuple[str, int], np.ndarray], teacher: np.ndarray, path: Path) -> None:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    sizes = sorted({size for _, size in curves} - {0})
    lines = {name: [curves[name, size] for size in sizes] for name in (RULES, BOTH)}
    lines |= {GOLD: [curves[GOLD, 0]] * len(sizes), "the rules themselves": [teacher] * len(sizes)}
    for name, points in lines.items():
        style = "o-" if name in (RULES, BOTH) else "--"
        (line,) = axes.plot(sizes, [point[0] for point in points], style, label=name)
        bounds = np.transpose([interval(point[1:]) for point in points])
        axes.fill_between(sizes, *bounds, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xscale="log", xlabel="rule-labelled sentences", ylabel="balanced accuracy on test-set")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.legend()
    figure.savefig(path, dpi=110)


def paper_tables(ours: dict[str, list[Evaluation]], labels: tuple[str, ...]) -> Iterator[str]:
    rows = [(f"paper: {name}", *(f"{x:.2f}" for x in row)) for name, row in TABLE_1.items()]
    for name, results in ours.items():
        rows.append((name, *np.mean([(r.accuracy, r.macro_f1) for r in results], 0).tolist()))
    yield table(["Table 1: test-set-upsampled", "accuracy", "mean F1"], rows)
    figures = {f"paper: {name}": np.array(row) for name, row in TABLE_2.items()}
    for name, results in list(ours.items())[1:]:
        each = [[(c.precision, c.recall, c.f1) for c in r.per_class.values()] for r in results]
        figures[name] = np.mean(each, 0)
    cells = [
        (name, *(" / ".join(f"{x:.2f}" for x in triple) for triple in row))
        for name, row in figures.items()
    ]
    yield table(["Table 2: precision / recall / F1", *labels], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--encoder", default=LARGE_ENCODER)
    parser.add_argument("--plot", type=Path, default=Path("bootstrapping.png"))
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    given, scheme = parser.parse_args(), Scheme.load("sv")
    data = given.data / "swedish"
    (dev, test, even), (raw_dev, _, raw_even) = (
        [
            read_examples([data / f"{name}.conllu.bz2"], scheme, ReadOptions(raw=raw))
            for name in ("dev-set", "test-set", "test-set-upsampled")
        ]
        for raw in (False, True)
    )
    authors = illocute.load(data / "rule-based.json")
    learnt, from_raw = train_rules(dev).model, train_rules(raw_dev).model
    pool = read_texts([data / "pool.txt.bz2"])
    runs = train_networks(dev, pool, from_raw, test.texts, given.encoder, given.work)

    row_of = {text: row for row, text in enumerate(test.texts)}
    repeated = [row_of[text] for text in even.texts]

    def scored(answers: np.ndarray) -> list[Evaluation]:
        return [score(scheme.names, even.labels, a[repeated], np.ones(len(even))) for a in answers]

    ours = {
        "baseline": scored(np.zeros((1, len(test)), int)),
        "authors' rules": [evaluate(authors, even)],
        "authors' rules, raw text": [evaluate(authors, raw_even)],
        "rules learnt here": [evaluate(learnt, even)],
        "the same, raw text": [evaluate(learnt, raw_even)],
        "rules learnt from raw text": [evaluate(from_raw, raw_even)],
        "neural, from those rules": scored(runs[RULES, len(pool)]),
        "bundled sv": [evaluate(illocute.load("sv"), even)],
    }
    print(*paper_tables(ours, scheme.names), sep="\n\n", end="\n\n")

    curves = {key: resampled(answers, test.labels) for key, answers in runs.items()}
    teacher = resampled(from_raw.tag(test.texts).indices[None], test.labels)
    rows = [("the rules themselves", "", spread(teacher), spread(teacher - curves[GOLD, 0], "+"))]
    for (name, size), curve in curves.items():
        gain = spread(curve - curves[GOLD, 0], "+") if size else ""
        rows.append((name, size or "", spread(curve), gain))
    print(table(["trained on", "pool", "balanced accuracy", "minus gold only"], rows))
    plot(curves, teacher, given.plot)


if __name__ == "__main__":
    main()
