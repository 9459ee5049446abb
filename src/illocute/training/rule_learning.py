"""Learning rules from parsed, labelled sentences."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np

from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.evaluation.metrics import answers, judge
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Preprocessors
from illocute.models.rule_based.analysis import Analyst, is_neutral
from illocute.models.rule_based.rule_file import Rule, RuleFile
from illocute.models.rule_based.rules import Rules
from illocute.training.card import Trained, card
from illocute.training.splits import TRIAL_FOLDS, cross_validate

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
    preprocessors = preprocessors or Preprocessors()
    analyst = Analyst(examples.scheme.language, None, preprocessors)
    details = analyst.complete(examples.utterances, bool(examples.scheme.sentiment))
    examples = replace(examples, details=details)

    def learn(known: Examples) -> Rules:
        return Rules(known.scheme, learn_rules(known, analyst, balance), preprocessors)

    held_out = None
    if validation:
        held_out = judge(answers(learn(examples), validation), validation, seed)
    elif len(set(map(wording, examples.texts))) >= 2 * TRIAL_FOLDS:
        held_out = judge(cross_validate(examples, learn, TRIAL_FOLDS, seed), examples, seed)
    examples = examples + validation if validation else examples
    shares = (examples.counts + 0.5) ** (1 - balance)
    trained = Trained(learn(examples), shares / shares.sum(), held_out)
    trained.model.confusions = held_out.confusions() if held_out else None
    trained.model.card = card(trained, f"{len(examples):,} labelled texts", "", seed)
    return trained


def learn_rules(examples: Examples, analyst: Analyst, balance: float) -> RuleFile:
    """A rule for each block sequence, longest first, with the label that is most often right.

    Unlike in the paper, "right" is judged after the sentiment step, and a rare sequence leans on
    the sequences that have blocks in common with it.
    """
    scheme, sentences = examples.scheme, examples.utterances
    felt = analyst.sentiments(sentences) if scheme.sentiment else ["neutral"] * len(sentences)
    sequences = analyst.blocks(sentences).named()
    counts = Counter(sequences)
    ordered = sorted(counts, key=lambda blocks: (-len(blocks), -counts[blocks], blocks))
    rule_of = {blocks: rule for rule, blocks in enumerate(ordered)}
    weights = examples.counts[examples.labels].astype(float) ** -balance
    # For each sequence, the weight of each label among neutral sentences and among the others.
    seen = np.zeros((len(ordered), 2, len(scheme.labels)))
    cells = [rule_of[s] for s in sequences], [int(not is_neutral(s)) for s in felt], examples.labels
    np.add.at(seen.ravel(), np.ravel_multi_index(cells, seen.shape), weights / weights.mean())
    tables = seen + SMOOTHING * _expected(ordered, seen)
    return RuleFile(
        language=scheme.language,
        default=scheme.names[int(examples.counts.argmax())],
        sentiment=scheme.sentiment,
        words=analyst.words,
        rules=[_rule(b, t / t.sum(), scheme) for b, t in zip(ordered, tables, strict=True)],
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


def _rule(blocks: Blocks, shares: np.ndarray, scheme: Scheme) -> Rule:
    right = shares[0] + shares[1][scheme.targets(scheme.sentiment)]
    score = float(np.clip(right.max().round(3), 0.001, 0.999))
    return Rule(scheme.names[int(right.argmax())], blocks, strict=not blocks, score=score)
