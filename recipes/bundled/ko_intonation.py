"""Learn how Korean texts and contours give intentions, and put that behind a model of the text."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.model_selection import GroupKFold
from sklearn.svm import LinearSVC

import illocute
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.features.characters import wording
from illocute.features.endings import pieces
from illocute.formats.examples import Examples, read_examples
from illocute.models.acoustic.intonation import Intonation
from illocute.models.base import Model
from illocute.models.cascade import Cascade, Gate
from illocute.models.folder import require_free

BUCKETS, FOLDS = 1 << 15, 10
GATE = Gate(("intonation_dependent",), probability=0.1, revises=("statement",))
CONTRASTS = [(1, 2, 3, 4), (1, 3), (2, 4), (3, 6), (1, 6)]
"""Labels of 3i4K that are told apart on its own texts, to give hints about the ambiguous ones."""
SIDES = np.array([[1, 0], [0, 1], [0, 1], [0, 1], [0, 1]])
"""A high rise reads a text in one way, and the other contours in another."""


class Readings(NamedTuple):
    contours: np.ndarray
    labels: np.ndarray
    texts: np.ndarray


def counted(texts: list[str] | np.ndarray) -> sparse.csr_matrix:
    rows = [pieces(text, BUCKETS) for text in texts]
    sizes = np.array(list(map(len, rows)))
    parts = np.repeat(sizes**-0.5, sizes), np.concatenate(rows), np.r_[0, sizes.cumsum()]
    return sparse.csr_matrix(parts, (len(rows), BUCKETS))


def hints(corpus: Examples) -> np.ndarray:
    """For each bucket, its weight in each contrast."""
    counts, found = counted(corpus.texts), []
    for labels in CONTRASTS:
        rows = np.isin(corpus.labels, labels)
        learner = LinearSVC(C=0.3, class_weight="balanced", random_state=0)
        found.append(learner.fit(counts[rows], corpus.labels[rows]).coef_)
    return np.concatenate(found).T


def fit(known: Readings, hinted: np.ndarray) -> dict[str, np.ndarray]:
    """A linear machine over the pieces and the hints, which are then folded into the pieces."""
    counts = counted(known.texts)
    hinted = 0.15 * hinted / (counts @ hinted).std(0)
    means = (counts @ hinted).mean(0)
    traits = sparse.hstack([counts, counts @ hinted - means])
    sides = [traits.multiply(side[:, None]) for side in SIDES[known.contours].T]
    inputs = sparse.hstack([np.eye(5)[known.contours], traits / 2, *sides]).tocsr()
    machine = LinearSVC(C=0.7, random_state=0).fit(inputs, known.labels)
    shared, *own = np.split(machine.coef_.T[5:], 3)
    weights = shared / 2 + np.array(own)
    folded = weights[:, :BUCKETS] + hinted @ weights[:, BUCKETS:]
    biases = machine.coef_.T[:5] + machine.intercept_ - SIDES @ (means @ weights[:, BUCKETS:])
    return {
        "pieces": np.concatenate(folded, 1).astype(np.float16),
        "readings": np.kron(SIDES[:, :, None], np.eye(5)).astype(np.float32),
        "biases": biases.astype(np.float32),
    }


def learn(data: Path) -> Intonation:
    lines = (data / "intodep.txt").read_text("utf-8-sig").splitlines()
    contours, labels, texts = zip(*(line.split("\t") for line in lines), strict=True)
    every = Readings(*np.array([contours, labels], int) - 1, np.array(list(map(wording, texts))))
    whole, ambiguous = Scheme.load("ko"), set(every.texts)
    corpus = read_examples([data / "fci_train_val.txt"], whole)
    hinted = hints(corpus.select([wording(text) not in ambiguous for text in corpus.texts]))
    scheme, ear = Scheme("ko-intonation", whole.labels[1:6], "ko"), illocute.load("contour")

    logits = np.zeros((len(lines), 5))
    for known, new in GroupKFold(FOLDS, shuffle=True, random_state=0).split(
        lines, None, every.texts
    ):
        trial = Intonation(scheme, ear, fit(Readings(*(part[known] for part in every)), hinted))
        logits[new] = [np.log(trial.meanings(every.texts[at])[every.contours[at]]) for at in new]
    accuracy = np.mean(logits.argmax(1) == every.labels)
    sharpness = max(
        np.arange(1, 6, 0.1),
        key=lambda factor: np.log(softmax(logits * factor)[range(len(lines)), every.labels]).sum(),
    )
    arrays = fit(every, hinted)
    arrays |= {name: arrays[name] * np.float32(sharpness) for name in ("readings", "biases")}
    model = Intonation(scheme, ear, arrays)
    model.card = _card("ko_intonation_card.md").format(accuracy=accuracy, folds=FOLDS)
    print(model.card)
    return model


def behind(text_model: Model, data: Path) -> Cascade:
    """The full `ko`. Given one, it keeps its model of the text."""
    cascade = Cascade(text_model, learn(data), GATE)
    cascade.card = cascade.first.card + _card("ko_audio_card.md")
    return cascade


def _card(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-o", "--output", type=Path, default=Path("ko-rebuilt"))
    parser.add_argument("--text-model", default="ko", help="as from ko.py (default: the bundled)")
    given = parser.parse_args()
    require_free(given.output)
    behind(illocute.load(given.text_model), given.data / "korean").save(given.output)


if __name__ == "__main__":
    main()
