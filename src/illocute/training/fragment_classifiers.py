"""Dragone and Lison's classifiers of fragments whose antecedents are known."""

from collections.abc import Callable
from typing import Any

import msgspec

from illocute.data.scheme import BUNDLED
from illocute.data.utterances import Utterance
from illocute.errors import needs_extra
from illocute.features.fragments import Cues, Features
from illocute.formats.examples import Examples
from illocute.models.rule_based.parser import Parser

with needs_extra("parse", "Classifying by features"):
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

Pair = tuple[Utterance, Utterance]


def pairs(examples: Examples, parser: Parser) -> list[Pair]:
    """Each example and its antecedent, or else the turn before it, parsed."""
    turns, rows, backs = examples.in_context
    wanted = [turns[row] for row in (*rows, *(rows - backs.clip(min=1)).clip(min=0))]
    parses = parser.parse([turn.text for turn in wanted])
    parsed = [msgspec.structs.replace(t, tokens=p) for t, p in zip(wanted, parses, strict=True)]
    return list(zip(parsed[: len(rows)], parsed[len(rows) :], strict=True))


def described(
    found: list[Pair], features: Callable[[Utterance, Utterance, Cues], Features]
) -> list[Features]:
    """The `baseline` or the `extended` features of English pairs."""
    cues = msgspec.json.decode((BUNDLED / "cues" / "en.json").read_bytes(), type=Cues)
    return [features(fragment, antecedent, cues) for fragment, antecedent in found]


def decision_tree(seed: int = 0) -> Any:
    """In place of J48: splits by information gain, two examples a leaf, and pruning."""
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, ccp_alpha=0.01, random_state=seed
    )
    return make_pipeline(DictVectorizer(sparse=False), tree)


def svm() -> Any:
    """As Weka's SMO by default: linear, pairwise, with C = 1 and features scaled to one."""
    return make_pipeline(DictVectorizer(sparse=False), MaxAbsScaler(), SVC(kernel="linear"))
