"""Fitting a student to hard or soft labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from illocute.features.ngrams import hash_ngrams
from illocute.features.units import RESERVED, WORD_START
from illocute.models.folder import Normalisation
from illocute.models.hardware import best_device, mixed_precision
from illocute.models.student import Student
from illocute.scheme import Scheme
from illocute.training.descent import descend, like_length_batches
from illocute.training.settings import StudentSettings
from illocute.training.student_network import StudentNetwork
from illocute.training.vocabulary import learn_vocabulary, shared_parts
from illocute.utterances import Utterances, tidy

FEWEST_STEPS = 300
SMALL = 10_000
MAX_PHRASE_WEIGHTS = 1 << 22
PRETRAINED_SIZE = 192

WordVectors = Callable[[Sequence[str]], np.ndarray]


def fit_student(
    texts: Sequence[str],
    targets: np.ndarray,
    scheme: Scheme,
    normalisation: Normalisation,
    settings: StudentSettings,
    seed: int,
    word_vectors: WordVectors | None = None,
) -> Student:
    """Fit each text to its row of `targets`: probabilities, times the weight of that text."""
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()
    texts = [tidy(text) for text in texts]
    vocabulary, pieces = learn_vocabulary(texts, normalisation.punctuation, settings.pieces)
    units, offsets = vocabulary.cut(Utterances(texts).packed)
    buckets = min(settings.buckets, 2 * len(units), MAX_PHRASE_WEIGHTS // len(scheme.labels))
    ngrams, counts = hash_ngrams(units, offsets, buckets), np.diff(offsets)
    pretrained = _pretrained(pieces, word_vectors) if word_vectors else None
    network = StudentNetwork(
        shared_parts(pieces), pretrained, buckets, len(scheme.labels), settings
    )
    network.to(device).train()

    size = int(np.clip(len(texts) // 400, 32, 256))
    epochs = settings.epochs or (3 if len(texts) < SMALL else 6)
    batches: list[np.ndarray] = []
    while len(batches) < max(FEWEST_STEPS, epochs * len(texts) / size):
        batches += like_length_batches(counts, size, rng)

    def losses() -> Iterator[torch.Tensor]:
        for batch in batches:
            at = offsets[batch, None] + np.arange(counts[batch].max())
            at = np.minimum(at, offsets[batch + 1, None] - 1)
            inputs = (units[at], ngrams[at], counts[batch])
            with mixed_precision(device):
                logits = network(*(torch.tensor(a.astype(np.int64), device=device) for a in inputs))
            yield torch.nn.functional.cross_entropy(logits, logits.new_tensor(targets[batch]))

    layers = (network.projection, network.convolution, network.hidden, network.output)
    groups: list[dict[str, Any]] = [
        {"params": [weight for layer in layers for weight in layer.parameters()]},
        {"params": [network.own_vectors, network.part_vectors], "lr": settings.vector_rate},
        {"params": [network.phrases], "lr": settings.phrase_rate},
    ]
    optimiser = torch.optim.AdamW(groups, settings.rate, weight_decay=settings.decay, fused=True)
    descend("training the student", optimiser, losses(), len(batches))
    return Student(scheme, normalisation, vocabulary, network.fold())


def _pretrained(pieces: Sequence[str], word_vectors: WordVectors) -> np.ndarray:
    """The main components of a teacher's vectors for the pieces, with unit variance on average."""
    vectors = word_vectors([piece.removeprefix(WORD_START) for piece in pieces])
    vectors = vectors - vectors.mean(0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    reduced = vectors @ axes[:, -PRETRAINED_SIZE:]
    return np.pad(reduced / (reduced.std() + 1e-9), ((RESERVED, 0), (0, 0))).astype(np.float32)
