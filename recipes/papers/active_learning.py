"""Hide the labels of three corpora, and see how fast each way of choosing texts learns them."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from illocute.annotation.assignment import ROUND
from illocute.annotation.project import RANDOM_SHARE
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import evaluate, summary
from illocute.evaluation.report import TITLES, table
from illocute.formats.examples import Examples, read_examples
from illocute.training.active import ActiveLearner
from illocute.training.learners.student import StudentLearner
from illocute.training.pool import Pool, candidates, word_limit
from recipes.data.english import dialogues, fragments

SEEDS = 3
FIGURES = ("accuracy", "macro_f1")
RANDOM, PAGE = "random", "margin, a fifth at random"
WAYS = {RANDOM: ("random", 0), "entropy": ("entropy", 0), "margin": ("margin", 0)}
WAYS[PAGE] = "margin", RANDOM_SHARE


class Corpus(NamedTuple):
    hidden: Examples
    test: Examples
    budget: int


def korean(data: Path) -> Corpus:
    files = (data / f"korean/fci_{name}.txt" for name in ("train_val", "test"))
    return Corpus(*(read_examples([file], Scheme.load("ko")) for file in files), 3000)


def swedish(data: Path) -> Corpus:
    files = (data / f"swedish/{name}-set.conllu.bz2" for name in ("dev", "test"))
    return Corpus(*(read_examples([file], Scheme.load("sv")) for file in files), 1500)


def english(data: Path) -> Corpus:
    splits = ["train", "val"], ["test"]
    known, unseen = (dialogues(data, "mrda", names, Scheme.load("en")) for names in splits)
    return Corpus(fragments(known, "more"), fragments(unseen, "test"), 2000)


CORPORA = {"Korean": korean, "Swedish": swedish, "fragments": english}


def rounds(corpus: Corpus, way: str, seed: int) -> Iterator[tuple[ActiveLearner, list[int]]]:
    """After each round, the learner and the rows whose labels it has asked for."""
    (turns, rows, _), scheme = corpus.hidden.in_context, corpus.hidden.scheme
    oracle = dict(zip(rows.tolist(), np.array(scheme.names)[corpus.hidden.labels], strict=True))
    offered = np.intersect1d(candidates(turns, scheme, word_limit(scheme)), rows)
    strategy, share = WAYS[way]
    offered = np.random.default_rng(seed).permutation(offered)
    reserved, rest = np.split(offered, [int(share * len(offered))])
    learner, drawn = (
        ActiveLearner(turns, scheme, strategy, rows=rest, seed=seed),
        int(share * ROUND),
    )
    labels: dict[int, str] = {}
    for number in range(corpus.budget // ROUND):
        batch = learner.select(ROUND - drawn) + reserved[number * drawn :][:drawn].tolist()
        labels |= {row: oracle[row] for row in batch}
        learner.teach(labels)
        yield learner, list(labels)


def simulate(corpus: Corpus, way: str) -> tuple[np.ndarray, list[list[int]]]:
    """The figures for each seed and round, and each seed's rows in the order of asking."""
    test, size = corpus.test, len(corpus.test.scheme.labels)
    features = Pool(test.in_context.turns, test.scheme).features(test.in_context.rows)
    figures, asked = [], []
    for seed in range(SEEDS):
        for learner, rows in rounds(corpus, way, seed):
            said = learner.model.probabilities(features).argmax(1)
            found = summary(np.bincount(test.labels * size + said, None, size**2).reshape(size, -1))
            figures.append([found[name] for name in FIGURES])
            asked[seed:] = [rows]
    return np.reshape(figures, (SEEDS, -1, len(FIGURES))), asked


def student_figures(corpus: Corpus, rows: list[int], seed: int) -> list[float]:
    """Whether labels that a linear model chose also serve a network."""
    known = corpus.hidden.select(np.isin(corpus.hidden.in_context.rows, rows))
    model = StudentLearner().fit(known, seed)
    result = evaluate(model, corpus.test)
    return [getattr(result, name) for name in FIGURES]


def spread(values: np.ndarray) -> list[str]:
    return [f"{column.mean():.3f} ± {column.std(ddof=1):.3f}" for column in np.transpose(values)]


def curves_table(name: str, budget: int, curves: dict[str, np.ndarray]) -> str:
    goal, rows = curves[RANDOM][:, -1, 1].mean(), []
    for way, curve in curves.items():
        (reached,) = np.nonzero(curve[..., 1].mean(0) >= goal)
        needed = (int(reached[0]) + 1) * ROUND if len(reached) else None
        rows.append(
            (way, *spread(curve[:, budget // ROUND // 2 - 1]), *spread(curve[:, -1]), needed)
        )
    titles = [f"{TITLES[x]} at {count:,}" for count in (budget // 2, budget) for x in FIGURES]
    return table([name, *titles, f"labels to reach macro-F1 {goal:.3f}"], rows)


def plot(results: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    figure = Figure((3.6 * len(results), 5.6), layout="constrained")
    grid = figure.subplots(len(FIGURES), len(results), sharex="col", squeeze=False)
    for column, (name, curves) in zip(grid.T, results.items(), strict=True):
        for at, axes in enumerate(column):
            for way, curve in curves.items():
                values, labels = curve[:, 1:, at], ROUND * np.arange(2, curve.shape[1] + 1)
                (line,) = axes.plot(labels, values.mean(0), label=way, linewidth=1.3)
                bounds = values.min(0), values.max(0)
                axes.fill_between(labels, *bounds, color=line.get_color(), alpha=0.12, linewidth=0)
            grid[at, 0].set_ylabel(TITLES[FIGURES[at]])
        column[0].set_title(name)
        column[-1].set_xlabel("labels")
    grid[0, 0].legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--plot", type=Path, default=Path("active-learning.png"))
    options, results = parser.parse_args(), {}
    for name in options.corpora:
        corpus = CORPORA[name](options.data)
        runs = {way: simulate(corpus, way) for way in WAYS}
        results[name] = {way: figures for way, (figures, _) in runs.items()}
        print(curves_table(name, corpus.budget, results[name]), end="\n\n", flush=True)
        if name == "Korean":
            rows = []
            for way, count in ((RANDOM, corpus.budget), (PAGE, corpus.budget // 2)):
                each = [student_figures(corpus, r[:count], s) for s, r in enumerate(runs[way][1])]
                rows.append((way, count, *spread(np.array(each))))
            print(
                table(["Korean, a student", "labels", *map(TITLES.get, FIGURES)], rows), end="\n\n"
            )
    plot(results, options.plot)


if __name__ == "__main__":
    main()
