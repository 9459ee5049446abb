"""Fitting a linear model on the bundled vectors, and on words and letters."""

from collections.abc import Sequence

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.characters import MARK, ROLE, SPACE
from illocute.features.vectors import PieceVectors, bundled_vectors, in_eight_bits, unit_length
from illocute.formats.examples import Examples
from illocute.models.base import Model, WordVectors
from illocute.models.folder import Normalisation
from illocute.models.students.linear import LinearModel, LinearWeights
from illocute.training.augmentation import is_punctuated, with_bare_copies
from illocute.training.learners.base import SoftLearner
from illocute.training.linear_features import hashed_rows, rarity, weights_of
from illocute.training.settings import Blend
from illocute.training.shards import Shard
from illocute.training.svm import SparseRows, fit_svm

MOST_TEXTS = 200_000
"""Of a larger pool, it learns from the first shards, which are a random part."""
MOST_BYTES = 4 << 20
"""Beyond this, a model drops its weakest buckets, and the vectors of scripts that it lacks."""
FEWEST_OF_A_SCRIPT = 0.05


class LinearLearner(SoftLearner):
    """Of a soft label, it learns the likeliest, and the more so the likelier that is."""

    trials, refits, origin = 10, True, "the bundled vectors"

    def __init__(self, blend: Blend | None = None) -> None:
        self.blend = blend or Blend()
        self.name = f"a linear model with {self.blend.name}"
        self._texts: list[str] = []

    def fit_shards(
        self, shards: Sequence[Shard], scheme: Scheme, seed: int, word_vectors: WordVectors | None
    ) -> LinearModel:
        count = min(len(shards), max(1, MOST_TEXTS // len(shards[0].texts)))
        data = Shard.joined([shards[i] for i in range(count)])
        self._texts, marks = data.texts, is_punctuated(data.texts)
        data = data.with_label_texts(scheme)
        data = Shard(*with_bare_copies(*data)) if marks else data
        vectors = bundled_vectors().vectors if marks else _without_marks(bundled_vectors().vectors)
        return LinearModel(
            scheme, Normalisation(marks), vectors, fit_weights(data, vectors, self.blend, seed)
        )

    def finish(self, model: Model, examples: Examples) -> LinearModel:
        """Keep only as much of the bundled vectors as bears on the answers."""
        assert isinstance(model, LinearModel)
        vectors, weights = model.vectors, model.weights
        if 2 * len(model.labels) < vectors.table.shape[1]:
            axes = np.linalg.qr(np.c_[weights.layer, weights.centres.T])[0]
            vectors = vectors.projected(axes)
            weights = weights._replace(layer=axes.T @ weights.layer, centres=weights.centres @ axes)
        if vectors.table.size > MOST_BYTES:
            units, groups = (
                vectors.vocabulary.cut(Utterances(self._texts).packed)[0],
                bundled_vectors().groups,
            )
            common = np.bincount(groups[units], minlength=256) >= FEWEST_OF_A_SCRIPT * len(units)
            kept = common[groups] | (groups == 0)
            kept[units] = True
            vectors = vectors.only(kept)
        return LinearModel(model.scheme, model.normalisation, vectors, weights)


def _without_marks(vectors: PieceVectors) -> PieceVectors:
    table = vectors.vocabulary.characters
    table = np.where(table & ROLE == MARK, table ^ (MARK ^ SPACE), table)
    return vectors._replace(vocabulary=vectors.vocabulary._replace(characters=table))


def fit_weights(data: Shard, vectors: PieceVectors, blend: Blend, seed: int) -> LinearWeights:
    texts, size = Utterances(data.texts).packed, data.targets.shape[1]
    labels, costs = data.targets.argmax(1), blend.cost * data.targets.max(1).clip(1e-6)
    meanings, width = vectors.embed(texts), vectors.table.shape[1]
    hashed = hashed_rows(texts, vectors.vocabulary.characters, weights_of(blend))
    rare = rarity(hashed)
    hashed = hashed._replace(values=hashed.values * rare[hashed.columns])
    features = SparseRows.of_dense(blend.vectors * meanings).beside(hashed, width)
    svm = fit_svm(features, labels, costs, size, seed)

    buckets = svm.columns[width:] - width
    rows, steps = in_eight_bits(svm.weights[width:] * rare[buckets, None])
    kept = np.sort(np.argsort(-steps, kind="stable")[: MOST_BYTES // size])
    centres, typical = _centres(meanings, labels, size)
    return LinearWeights(
        buckets=buckets[kept].astype(np.int32),
        rows=rows[kept],
        row_steps=steps[kept],
        blend=np.array(list(weights_of(blend).values()), np.float32),
        layer=blend.vectors * svm.weights[:width] + blend.centres * centres.T,
        bias=svm.bias,
        centres=centres,
        typical=np.array([typical], np.float32),
        factor=np.array([1 + 1.3 * np.log(size)], np.float32),  # roughly calibrated as it is
        shift=np.zeros(size, np.float32),
    )


def _centres(meanings: np.ndarray, labels: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """Each label's direction, and a low but usual similarity of an example to its fellows."""
    scale = 1 / max(np.linalg.norm(meanings, axis=1).mean(), 1e-6)
    sums = np.eye(size, dtype=np.float32)[labels].T @ meanings
    similarities = scale * (unit_length(sums[labels] - meanings) * meanings).sum(1)
    return np.float32(scale) * unit_length(sums), similarities.mean() - similarities.std() / 2
