"""Learn how Korean texts and contours give intentions, and put that behind a model of the text."""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

import illocute
from illocute.data.scheme import Scheme
from illocute.features.characters import wording
from illocute.formats.examples import Examples, read_examples
from illocute.models.base import Model
from illocute.models.cascade import Cascade, Gate
from illocute.models.folder import require_free
from illocute.training.fitting import fit
from illocute.training.learners.intonation import IntonationLearner, piece_counts

TELLING = """다 군 군요 구나 네 네요 든 든요 걸 걸요 잖아 잖아요 더라고 더라고요
할게 갈게 줄게 볼게 을게 릴게 올게 게요"""
ORDERING = """자 라 마 렴 시오 줘 줘요 주세요 줄래 줄래요 주실래요 주시겠어요 주시겠습니까
주겠니 봐 보세요 마요 말아요 마세요 부탁해 부탁해요 드려요"""
REVISED = ("statement", "command", "rhetorical_question")
GATE = Gate(
    labels=("intonation_dependent", *REVISED),
    revises=REVISED,
    weight=0.2,
    unless=tuple(f"{TELLING} {ORDERING}".split()),
)
"""Chosen on the validation speakers of `benchmarks.intonation`."""
PAPER_GATE = Gate(("intonation_dependent",))
"""The paper's own: only the texts that are labelled as ambiguous are heard."""
CONTRASTS = [(1, 2, 3, 4), (1, 3), (2, 4), (3, 6), (1, 6)]
"""Labels of 3i4K that are told apart on its own texts, to give hints about the ambiguous ones."""
WH = re.compile("왜|뭐|뭘|무슨|무엇|어디|언제|누구|누가|어떻|어떤|얼마|몇|어때|어느")
INDEFINITE = re.compile("좀|뭐라도|누군가|어딘가|언젠가")
HIGH_RISE, FALL, STATEMENT, QUESTION, RHETORICAL = 1, 5, 1, 2, 4
"""As `intodep.txt` numbers them."""
SURE = 30
"""The logit that stands for a contour which the corpus gives."""


def hints(corpus: Examples) -> np.ndarray:
    """For each bucket, its weight in each contrast."""
    counts, found = piece_counts(corpus.texts), []
    for labels in CONTRASTS:
        rows = np.isin(corpus.labels, labels)
        learner = LinearSVC(C=0.3, class_weight="balanced", random_state=0)
        found.append(learner.fit(counts[rows], corpus.labels[rows]).coef_)
    return np.concatenate(found).T


def readings_in(data: Path, corpus: Examples) -> list[tuple[int, int, str]]:
    """The contour, intention and text of each.

    Words like "who" also mean "someone", and `intodep.txt` reads them so under a fall. In real
    speech they mostly still ask. So 3i4K's clear texts with such words stand in for those readings.
    A high rise asks; whether that is rhetorical is left to the first stage.
    """
    lines = (data / "intodep.txt").read_text("utf-8-sig").splitlines()
    rows = [(int(a), int(b), text) for a, b, text in (line.split("\t") for line in lines)]
    kept = [
        (contour, QUESTION if (contour, label) == (HIGH_RISE, RHETORICAL) else label, text)
        for contour, label, text in rows
        if contour == HIGH_RISE
        or label != STATEMENT
        or not WH.search(text)
        or INDEFINITE.search(text)
    ]
    clear = dict(zip(corpus.texts, corpus.labels.tolist(), strict=True))
    return kept + [(FALL, n, text) for text, n in clear.items() if 1 <= n <= 3 and WH.search(text)]


def learn(data: Path) -> Model:
    whole = Scheme.load("ko")
    corpus = read_examples([data / "fci_train_val.txt"], whole)
    contours, labels, texts = zip(*readings_in(data, corpus), strict=True)
    ambiguous = set(map(wording, texts))
    learner = IntonationLearner(
        hints(corpus.select([wording(text) not in ambiguous for text in corpus.texts]))
    )
    scheme = Scheme("ko-intonation", whole.labels[1:6], "ko")
    logits = SURE * np.eye(5)[np.array(contours, int) - 1]
    readings = learner.examples_of(scheme, texts, np.array(labels, int) - 1, logits)
    trained = fit(learner, readings)
    model, scores = trained.model, trained.held_out
    model.card = _card("ko_intonation_card.md").format(accuracy=scores.accuracy, count=scores.count)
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
