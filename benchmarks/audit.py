"""How often an audit's intervals hold the truth, and how wide they are, by simulation.

A test split is the population. Each trial draws a corpus from it, and an audit from that corpus.
Figures are for the labels above 1%. Widths are beside Wilson's for the audit's labels alone.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import illocute
from illocute.data.scheme import Scheme
from illocute.evaluation.report import table
from illocute.reports.audit.regression import fit
from illocute.reports.cells import ALONE, Cells, steps_of
from illocute.reports.estimation import AuditedShare, Domain, Errors, contrast, counted_share
from illocute.reports.intervals import wilson
from recipes.bundled.confusions import test_split

CORPORA = {"Swedish": "sv", "Korean": "ko", "MRDA": "en"}
WRONG_GENRE = {"sv": "en", "ko": "sv", "en": "sv"}
"""For each corpus's own model, one of another genre, language and set of labels."""
RECORDS, AUDITED, RARE = 20_000, 300, 0.01
YEARS = 10


class Population(NamedTuple):
    """The kinds of record in a test split, and how many of each kind each dialogue has."""

    true: np.ndarray
    label: np.ndarray
    step: np.ndarray
    counts: np.ndarray
    acts: int

    def chances(self, shift: float = 1) -> np.ndarray:
        """With the first act so many times as common, the last as rare, and the others between."""
        weights = self.counts.sum(0) * shift ** np.linspace(1, -1, self.true.max() + 1)[self.true]
        return weights / weights.sum()

    def shares(self, shift: float = 1) -> np.ndarray:
        return np.bincount(self.true, self.chances(shift), self.acts)


class Trial(NamedTuple):
    corpus: Cells
    sample: Cells
    true: np.ndarray
    predicted: np.ndarray
    errors: Errors

    def domain(self, group: int | None = None) -> Domain:
        if group is None:
            return Domain(self.corpus, self.predicted, self.errors)
        cells, errors = self.corpus.group == group, self.sample.group == group
        return Domain(self.corpus.take(cells), self.predicted, self.errors.take(errors))


def population(data: Path, own: str, tagger: str) -> Population:
    """The tagger's labels are matched to the true ones by name, if at all."""
    scheme, model = Scheme.load(own), illocute.load(tagger)
    test, both = test_split(own, data, scheme), scheme.joined(model.scheme)
    said = model.tag(test.utterances if any(model.context_window) else test.texts, min_score=0)
    labels = np.array(both.columns(model.labels))[said.indices]
    rows = np.c_[test.labels, labels, steps_of(said.confidences.astype(float).clip(0, 1))]
    kinds, kind = np.unique(rows, axis=0, return_inverse=True)
    dialogue = np.unique([turn.file for turn in test.utterances], return_inverse=True)[1]
    counts = np.zeros((dialogue.max() + 1, len(kinds)), int)
    np.add.at(counts, (dialogue, kind), 1)
    return Population(*kinds.T, counts, len(both.labels))


def audited(
    people: Population, counts: np.ndarray, drawn: np.ndarray, clusters: bool = False
) -> Trial:
    """From the corpus's and the sample's counts, with a row for each group or each cluster."""

    def cells(row: np.ndarray, kind: np.ndarray, size: np.ndarray) -> Cells:
        group, cluster = (row * 0, row + 1) if clusters else (row, row * 0 + ALONE)
        return Cells(group, people.label[kind], people.step[kind], cluster, size)

    corpus = cells(*counts.nonzero(), counts[counts.nonzero()])
    row, kind = (np.repeat(x, drawn[drawn.nonzero()]) for x in drawn.nonzero())
    sample, true = cells(row, kind, np.ones(len(row))), people.true[kind]
    return Trial(corpus, sample, true, *fit(corpus, sample, true, people.acts, people.acts))


def in_groups(
    people: Population, groups: list[tuple[float, int, int]], rng: np.random.Generator
) -> Trial:
    """Each group has its shift, its number of records and its number of audited ones."""
    shifts, records, sizes = map(np.array, zip(*groups, strict=True))
    chances = np.array(list(map(people.chances, shifts)))
    drawn = rng.multinomial(sizes, chances)
    return audited(people, drawn + rng.multinomial(records - sizes, chances), drawn)


Outcome = tuple[str, np.ndarray, np.ndarray, np.ndarray, Trial | None]
"""A setting, its intervals, the truth, the shares that say which acts count, and a plain trial."""


def plain(people: Population, rng: np.random.Generator) -> Iterator[Outcome]:
    for name, shift in (("as it is", 1.0), ("shifted", 3.0)):
        trial, truth = in_groups(people, [(shift, RECORDS, AUDITED)], rng), people.shares(shift)
        yield name, AuditedShare(trial.domain()).interval(), truth, truth, trial


def grouped(people: Population, rng: np.random.Generator) -> Iterator[Outcome]:
    groups = [(2.0, 16_000, 140), (0.5, 3000, 140), (1.0, 1000, 20)]
    trial, truths = in_groups(people, groups, rng), [people.shares(x[0]) for x in groups]
    whole = np.average(truths, 0, [x[1] for x in groups])
    yield "stratified: the whole", AuditedShare(trial.domain()).interval(), whole, whole, None
    yield "a group of 20", AuditedShare(trial.domain(2)).interval(), truths[2], truths[2], None
    gap = contrast([(1, trial.domain(0)), (-1, trial.domain(1))])
    yield "a difference", gap, truths[0] - truths[1], whole, None

    shifts, years = np.geomspace(0.5, 2, YEARS), np.arange(YEARS) - (YEARS - 1) / 2
    trial = in_groups(people, [(x, RECORDS // YEARS, AUDITED // YEARS) for x in shifts], rng)
    factors, shares = years / (years @ years), np.array(list(map(people.shares, shifts)))
    slope = contrast([(factor, trial.domain(at)) for at, factor in enumerate(factors)])
    yield "a trend", slope, factors @ shares, shares.mean(0), None


def meetings(people: Population, rng: np.random.Generator) -> Iterator[Outcome]:
    """The corpus is 12 meetings, drawn with replacement. Counted shares are of true labels."""
    counts, truth = people.counts[rng.integers(len(people.counts), size=12)], people.shares()
    drawn = rng.multivariate_hypergeometric(counts.ravel(), AUDITED).reshape(counts.shape)
    trial = audited(people, counts, drawn, clusters=True)
    yield "12 meetings", AuditedShare(trial.domain()).interval(), truth, truth, None
    true = trial.corpus._replace(label=people.true[counts.nonzero()[1]], step=trial.corpus.step * 0)
    found = counted_share(Domain(true, np.eye(people.acts)[:, None]))[0]
    yield "12 meetings, counted", found, truth, truth, None
    yield "the same, as if independent", wilson(found[:, 0], counts.sum()), truth, truth, None


def simulated(
    people: Population, settings: list[Callable[..., Iterator[Outcome]]], trials: int
) -> Iterator[tuple[str, str, str, str]]:
    """For each setting, the lowest and the mean coverage of a label, and the relative width."""
    rng, sums = np.random.default_rng(0), {}
    for setting in settings * trials:
        for name, found, truth, shares, trial in setting(people, rng):
            _, low, high = found.T
            alone = low * np.nan
            if trial:
                seen = np.bincount(trial.true, minlength=people.acts) / AUDITED
                alone = np.ptp(wilson(seen, AUDITED)[:, 1:], 1)
            figures = np.array([(low <= truth) & (truth <= high), high - low, alone])
            sums[name] = sums.get(name, 0) + figures[:, shares > RARE] / trials
    for name, (held, width, alone) in sums.items():
        ratio = "" if np.isnan(alone).any() else f"{width.sum() / alone.sum():.2f}"
        yield name, f"{held.min():.1%}", f"{held.mean():.1%}", ratio


def parsed(description: str | None, trials: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--trials", type=int, default=trials)
    return parser.parse_args()


def main() -> None:
    given, rows = parsed(__doc__, 1000), []
    for corpus, own in CORPORA.items():
        for tagger in (own, WRONG_GENRE[own]):
            people = population(given.data, own, tagger)
            settings = [plain, *[grouped] * (tagger == own), *[meetings] * (len(people.counts) > 1)]
            rows += [(corpus, tagger, *row) for row in simulated(people, settings, given.trials)]
    print(table(["corpus", "model", "setting", "hold: lowest", "mean", "width"], rows))


if __name__ == "__main__":
    main()
