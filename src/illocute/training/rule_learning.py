"""Learning rules from parsed, labelled sentences."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
from msgspec import structs

from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.base import Preprocessors
from illocute.models.rule_based.analysis import Analyser, is_neutral
from illocute.models.rule_based.rule_file import Rule, RuleFile
from illocute.models.rule_based.rules import Rules
from illocute.training.card import Trained
from illocute.training.fitting import fit
from illocute.training.learners.base import Learner

with needs_extra("parse", "Learning rules"):
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

SMOOTHING, FREEDOM = 20.0, 0.1
"""How many sentences the regression counts as, and the inverse of its penalty."""
LONGEST = 12
"""The most blocks of a sequence that the regression looks at."""

Blocks = tuple[str, ...]


def train_rules(
    examples: Examples,
    *,
    preprocessors: Preprocessors | None = None,
    validation: Examples | None = None,
    balance: float = 1.0,
    seed: int = 0,
) -> Trained:
    """Learn rules from all the examples. Scores come from `validation`, or else from folds."""
    return fit(RulesLearner(preprocessors, balance), examples, validation=validation, seed=seed)


class RulesLearner(Learner):
    trials, refits = 10, True

    def __init__(self, preprocessors: Preprocessors | None = None, balance: float = 1.0) -> None:
        self._preprocessors, self.balance = preprocessors or Preprocessors(), balance

    def prepare(self, examples: Examples) -> Examples:
        scheme = examples.scheme
        self._analyser = Analyser(scheme.language, None, self._preprocessors)
        details = self._analyser.complete(examples.utterances, bool(scheme.sentiment))
        return replace(examples, details=details)

    def fit(self, examples: Examples, seed: int) -> Rules:
        counts = dict(zip(examples.scheme.names, examples.counts, strict=True))
        moves = {label: to for label, to in examples.scheme.sentiment.items() if counts[to]}
        scheme = structs.replace(examples.scheme, sentiment=moves)
        rules = learn_rules(replace(examples, scheme=scheme), self._analyser, self.balance)
        return Rules(scheme, rules, self._preprocessors)


def learn_rules(examples: Examples, analyser: Analyser, balance: float) -> RuleFile:
    """A rule for each block sequence, longest first, with the label that is most often right.

    Unlike in the paper, "right" is judged after the sentiment step, and a rare sequence leans on
    the sequences that have blocks in common with it.
    """
    scheme, sentences = examples.scheme, examples.utterances
    sentiments = (
        analyser.sentiments(sentences) if scheme.sentiment else ["neutral"] * len(sentences)
    )
    sequences = analyser.blocks(sentences).named()
    counts = Counter(sequences)
    ordered = sorted(counts, key=lambda blocks: (-len(blocks), -counts[blocks], blocks))
    rule_of = {blocks: rule for rule, blocks in enumerate(ordered)}
    weights = examples.counts[examples.labels].astype(float) ** -balance
    # For each sequence, the weight of each label among neutral sentences and among the others.
    seen = np.zeros((len(ordered), 2, len(scheme.labels)))
    cells = (
        [rule_of[s] for s in sequences],
        [int(not is_neutral(s)) for s in sentiments],
        examples.labels,
    )
    np.add.at(seen.ravel(), np.ravel_multi_index(cells, seen.shape), weights / weights.mean())
    tables = seen + SMOOTHING * _expected(ordered, seen)
    allowed = examples.counts > 0
    return RuleFile(
        language=scheme.language,
        default=scheme.names[int(examples.counts.argmax())],
        sentiment=scheme.sentiment,
        words=analyser.words,
        rules=[
            _rule(b, t / t.sum(), scheme, allowed) for b, t in zip(ordered, tables, strict=True)
        ],
    )


def _expected(sequences: list[Blocks], seen: np.ndarray) -> np.ndarray:
    """Each sequence's shares, as a logistic regression on its ordered subsets would have them."""
    features = DictVectorizer().fit_transform(
        {" ".join(part): 1 for size in range(4) for part in combinations(blocks[:LONGEST], size)}
        | {"charged": charged}
        for blocks in sequences
        for charged in (0, 1)
    )
    labels = seen.shape[2]
    rows, columns = np.divmod(np.arange(seen.size), labels)
    regression = LogisticRegression(C=FREEDOM, max_iter=500)
    regression.fit(features[rows], columns, sample_weight=seen.ravel() + 1e-6)
    charges = seen.sum((0, 2))[:, None] / seen.sum()
    return regression.predict_proba(features).reshape(seen.shape) * charges


def _rule(blocks: Blocks, shares: np.ndarray, scheme: Scheme, allowed: np.ndarray) -> Rule:
    right = allowed * (shares[0] + shares[1][scheme.targets(scheme.sentiment)])
    score = float(np.clip(right.max().round(3), 0.001, 0.999))
    return Rule(scheme.names[int(right.argmax())], blocks, strict=not blocks, score=score)
