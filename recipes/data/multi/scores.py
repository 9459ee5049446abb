"""Scoring a model of `multi`'s acts on telling, asking and directing."""

from collections.abc import Sequence

import numpy as np

from illocute.data.scheme import Scheme
from illocute.evaluation.report import table
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model
from recipes.data.multi.corpus import COARSE, FINE, Item

BROAD = {
    **dict.fromkeys(("assertion", "expressive", "commissive"), "telling"),
    "question": "asking",
    "directive": "directing",
}
"""A `response` or a `fragment` is none of the three, and so is wrong for a text that is one."""


def examples_of(items: Sequence[Item], scheme: Scheme) -> Examples:
    labels = scheme.columns(FINE.names[item.acts[0]] for item in items)
    return Examples(scheme, [item.text for item in items], np.array(labels, int))


def broad_scores(model: Model, texts: list[str], truth: Sequence[str]) -> tuple[float, float]:
    """Balanced accuracy as written, and in lower case without punctuation."""
    true, scores = np.array(truth), []
    for shown in (texts, list(map(wording, texts))):
        said = np.array([BROAD.get(label, label or "") for label in model.tag(shown).labels])
        scores.append(float(np.mean([np.mean(said[true == x] == x) for x in set(truth)])))
    return scores[0], scores[1]


def broad_items(items: Sequence[Item]) -> tuple[list[str], list[str]]:
    """The texts that tell, ask or direct, and which each does."""
    names = [COARSE.names[label] for label in examples_of(items, COARSE).labels]
    kept = [(item.text, BROAD[x]) for item, x in zip(items, names, strict=True) if x in BROAD]
    return [text for text, _ in kept], [name for _, name in kept]


def language_table(model: Model, items: Sequence[Item]) -> str:
    rows = []
    for language in sorted({item.language for item in items}):
        texts, truth = broad_items([item for item in items if item.language == language])
        rows.append((language, len(texts), *broad_scores(model, texts, truth)))
    counts, written, bare = np.array([row[1:] for row in rows]).T
    rows.append(("mean", int(counts.sum()), float(written.mean()), float(bare.mean())))
    return table(["language", "texts", "as written", "bare"], rows)
