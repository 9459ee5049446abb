"""Fitting a student to hard or soft labels."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from illocute._util.hardware import best_device, mixed_precision
from illocute.data.normalisation import tidy
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.ngrams import hash_ngrams
from illocute.features.units import RESERVED, WORD_START, Vocabulary
from illocute.models.folder import Normalisation
from illocute.models.students.student import Reader, Student
from illocute.training.augmentation import with_bare_copies
from illocute.training.descent import descend, like_length_batches, soft_loss, steps_for
from illocute.training.lessons import Lesson
from illocute.training.settings import StudentSettings
from illocute.training.student_network import StudentNetwork
from illocute.training.vocabulary import learn_vocabulary, shared_parts

FEWEST_STEPS = 300
SMALL = 10_000
ENOUGH = 3_000_000
"""Texts to go through in all. A large pool needs fewer epochs to get there."""
MAX_PHRASE_WEIGHTS = 1 << 22
PRETRAINED_SIZE = 192

WordVectors = Callable[[Sequence[str]], np.ndarray]


def fit_student(
    lessons: Sequence[Lesson],
    scheme: Scheme,
    normalisation: Normalisation,
    settings: StudentSettings,
    seed: int,
    word_vectors: WordVectors | None = None,
) -> Student:
    """The vocabulary comes from the first lesson."""
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()

    def prepared(lesson: Lesson) -> Lesson:
        tidied = Lesson([tidy(text) for text in lesson.texts], lesson.targets)
        return Lesson(*with_bare_copies(*tidied)) if normalisation.punctuation else tidied

    first = prepared(lessons[0])
    vocabulary, network = new_student(
        first.texts, normalisation, len(scheme.labels), settings, word_vectors
    )
    network.to(device).train()

    count = len(first.texts) * len(lessons)
    size = int(np.clip(count // 400, 32, 256))
    epochs = settings.epochs or (3 if count < SMALL else int(np.clip(ENOUGH // count, 1, 6)))
    steps = max(FEWEST_STEPS, len(lessons) * steps_for([first], size, epochs))

    def study(lesson: Lesson) -> Iterator[torch.Tensor]:
        texts, targets = first if len(lessons) == 1 else prepared(lesson)
        units, offsets = vocabulary.cut(Utterances(texts).packed)
        ngrams, counts = hash_ngrams(units, offsets, len(network.phrases)), np.diff(offsets)
        for batch in like_length_batches(counts, size, rng):
            ends = counts[batch].cumsum()
            at = np.arange(ends[-1]) + np.repeat(offsets[batch + 1] - ends, counts[batch])
            inputs = (units[at], ngrams[at], counts[batch])
            with mixed_precision(device):
                logits = network(*(torch.tensor(a.astype(np.int64), device=device) for a in inputs))
            yield soft_loss(logits, targets[batch])

    optimiser = torch.optim.AdamW(
        network.groups(), settings.rate, weight_decay=settings.decay, fused=True
    )
    descend("training the student", optimiser, lessons, study, steps)
    return Student(scheme, normalisation, Reader(vocabulary, network.fold()))


def new_student(
    texts: list[str],
    normalisation: Normalisation,
    outputs: int,
    settings: StudentSettings,
    word_vectors: WordVectors | None,
) -> tuple[Vocabulary, StudentNetwork]:
    """A vocabulary for these texts, and an untrained network to go with it."""
    vocabulary, pieces = learn_vocabulary(texts, normalisation.punctuation, settings.pieces)
    length = len(vocabulary.cut(Utterances(texts).packed)[0])
    buckets = min(settings.buckets, 2 * length, MAX_PHRASE_WEIGHTS // outputs)
    pretrained = _pretrained(pieces, word_vectors) if word_vectors else None
    return vocabulary, StudentNetwork(shared_parts(pieces), pretrained, buckets, outputs, settings)


def _pretrained(pieces: Sequence[str], word_vectors: WordVectors) -> np.ndarray:
    """The main components of a teacher's vectors for the pieces, with unit variance on average."""
    vectors = word_vectors([piece.removeprefix(WORD_START) for piece in pieces])
    vectors = vectors - vectors.mean(0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    reduced = vectors @ axes[:, -PRETRAINED_SIZE:]
    return np.pad(reduced / (reduced.std() + 1e-9), ((RESERVED, 0), (0, 0))).astype(np.float32)
