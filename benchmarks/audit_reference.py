"""An audit's estimates and intervals beside those of ppi-python, on the same simulated samples.

The reference is run twice. With our predictions and no tuning it computes the same estimator, with
a normal interval. On its own, it gets the model's labels and scores, and tunes their weight.
"""

import numpy as np
from ppi_py import ppi_mean_ci

from benchmarks.audit import AUDITED, CORPORA, RARE, RECORDS, Trial, in_groups, parsed, population
from illocute.evaluation.metrics import CONFIDENCE
from illocute.evaluation.report import table
from illocute.reports.cells import Cells, scores_of
from illocute.reports.estimation import AuditedShare


def reference(trial: Trial, act: int, tuned: bool) -> tuple[float, float]:
    def predictions(cells: Cells) -> np.ndarray:
        if tuned:
            return (cells.label == act) * scores_of(cells.step)
        return trial.predicted[cells.label, cells.step, act]

    true = (trial.true == act).astype(float)
    sample = predictions(trial.sample) if tuned else true - trial.errors.values[:, act]
    corpus = np.repeat(predictions(trial.corpus), trial.corpus.size)
    low, high = ppi_mean_ci(true, sample, corpus, 1 - CONFIDENCE, lam=None if tuned else 1)
    return low.item(), high.item()


def main() -> None:
    given, rng, rows = parsed(__doc__, 200), np.random.default_rng(0), []
    for corpus, own in CORPORA.items():
        people = population(given.data, own, own)
        acts = np.flatnonzero(people.shares() > RARE)
        trials = [in_groups(people, [(1, RECORDS, AUDITED)], rng) for _ in range(given.trials)]
        ours = np.array([AuditedShare(trial.domain()).interval()[acts] for trial in trials])
        found = {"illocute": ours[..., 1:]}
        for name, tuned in (("ppi-python, our predictions", False), ("ppi-python, tuned", True)):
            found[name] = np.array([[reference(x, act, tuned) for act in acts] for x in trials])
        for name, ends in found.items():
            truth, is_ours = people.shares()[acts], name == "illocute"
            held = ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(0).min()
            gap = "" if is_ours else f"{100 * abs(ends.mean(2) - ours[..., 0]).mean():.3f}"
            rows.append((corpus, name, gap, f"{100 * np.ptp(ends, 2).mean():.2f}", f"{held:.1%}"))
    print(table(["corpus", "method", "points from our estimate", "width", "hold: lowest"], rows))


if __name__ == "__main__":
    main()
