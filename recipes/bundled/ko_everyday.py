"""The second step of `ko`: its last layer and its n-gram weights learn everyday turns."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.characters import wording
from illocute.features.ngrams import ORDERS, hash_ngrams
from illocute.formats.examples import Examples
from illocute.models.students.student import Reader, Student

COMMENTS, STEPS, PENALTY = 15_000, 35, 0.15
TURN_WEIGHT, STYLE_WEIGHT = 1.5, 0.1
"""Of a written turn and of a sentence of StyleKQC, beside a text whose answer is to stay."""
SPREAD = 0.03
"""That of each of the network's features. It sets how freely the last layer may change."""
CHECK = Path(__file__).parents[2] / "benchmarks/assistant_ko.tsv"
"""Turns to check on. No written or pooled text that is the same as one of them is learnt."""


def unchecked(texts: Iterable[str]) -> list[bool]:
    checked = {wording(line.partition("\t")[2]) for line in CHECK.read_text("utf-8").splitlines()}
    checked = {text.replace(" ", "") for text in checked}
    return [wording(text).replace(" ", "") not in checked for text in texts]


def styles(data: Path, scheme: Scheme, split: str = "train") -> Examples:
    """StyleKQC, shuffled. Its acts are two kinds of question, prohibition and requirement."""
    with (data / f"stylekqc/act/{split}.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    labels = scheme.columns("question" if row["act"] in "01" else "command" for row in rows)
    return Examples(scheme, [wording(row["sentence"]) for row in rows], np.array(labels))


def comments(data: Path) -> list[str]:
    """The short ones of NSMC."""
    paths = sorted(data.glob("nsmc/raw/*.json"))
    found = (wording(row["review"]) for path in paths for row in json.loads(path.read_bytes()))
    return [text for text in dict.fromkeys(found) if 3 < len(text) < 30][:COMMENTS]


def adapted(student: Student, turns: Examples, styled: Examples, unchanged: list[str]) -> Student:
    """Logistic regression from the student's logits. It keeps its answers for `unchanged`."""
    turns = turns.select(unchecked(turns.texts))
    styled = styled.select(unchecked(styled.texts))
    batch, old = Utterances(turns.texts + styled.texts + unchanged), student.reader.weights
    logits, ngrams = student.logits(batch), _ngrams(student, batch)
    labels, targets = np.r_[turns.labels, styled.labels], softmax(logits)
    targets[: len(labels)] = np.eye(len(student.labels))[labels]
    sizes = [len(turns), len(styled), len(unchanged)]
    weights = np.repeat(np.float32([TURN_WEIGHT, STYLE_WEIGHT, 1]), sizes)[:, None]
    used, features = np.unique(ngrams.indices), _features(student, batch)
    ngrams, means, scales = ngrams[:, used], features.mean(0), SPREAD / (features.std(0) + 1e-6)
    features -= means
    features *= scales

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(-1, logits.shape[1]).astype(np.float32)
        found = softmax(logits + ngrams @ change[: len(used)] + features @ change[len(used) :])
        entropy = -(weights * targets * np.log(found + 1e-30)).sum(dtype=float)
        errors = weights * (found - targets)
        slope = np.vstack([ngrams.T @ errors, features.T @ errors]) + PENALTY * change
        return entropy + PENALTY / 2 * flat @ flat, slope.ravel().astype(float)

    start = np.zeros((len(used) + len(means)) * logits.shape[1])
    options = {"maxiter": STEPS, "maxcor": 4}
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    by_ngram, by_feature = np.split(np.float32(fitted).reshape(-1, logits.shape[1]), [len(used)])
    phrases, output = old.phrases * old.phrase_steps, by_feature.T * scales
    phrases[used] += by_ngram
    steps = (np.abs(phrases).max(0) / 127).clip(1e-12)
    new = old._replace(
        phrases=np.rint(phrases / steps).astype(np.int8),
        phrase_steps=steps,
        output=old.output + output,
        output_bias=old.output_bias - output @ means,
    )
    return Student(turns.scheme, student.normalisation, Reader(student.reader.vocabulary, new))


def _features(student: Student, batch: Utterances) -> np.ndarray:
    """What the last layer is given."""
    vocabulary, weights = student.reader.vocabulary, student.reader.weights
    size = weights.output.shape[1]
    zeros = np.zeros(size, np.float32)
    passing = weights._replace(
        phrases=np.zeros((1, size), np.int8),
        phrase_steps=zeros,
        output=np.eye(size, dtype=np.float32),
        output_bias=zeros,
    )
    return Reader(vocabulary, passing).outputs(*vocabulary.cut(batch.packed))


def _ngrams(student: Student, batch: Utterances) -> sparse.csr_matrix:
    """What each bucket's weights are multiplied by in each text."""
    units, offsets = student.reader.vocabulary.cut(batch.packed)
    buckets, counts = len(student.reader.weights.phrases), np.diff(offsets)
    values = np.repeat(counts.clip(1) ** -0.5, counts * ORDERS).astype(np.float32)
    parts = values, hash_ngrams(units, offsets, buckets).ravel(), offsets * ORDERS
    return sparse.csr_matrix(parts, (len(batch), buckets))
