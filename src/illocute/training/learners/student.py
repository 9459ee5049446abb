"""Fitting a student to hard or soft labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from illocute.data.normalisation import tidy
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import needs_extra
from illocute.features.ngrams import hash_ngrams
from illocute.features.units import WORD_START, Vocabulary
from illocute.models.base import WordVectors
from illocute.models.folder import Normalisation
from illocute.models.students.student import Reader, Student
from illocute.training.augmentation import is_punctuated, with_bare_copies
from illocute.training.learners.base import SoftLearner
from illocute.training.learners.pretrained_units import PretrainedUnits, main_components
from illocute.training.learners.vocabulary import learn_vocabulary, shared_parts
from illocute.training.settings import StudentSettings
from illocute.training.shards import Shard

with needs_extra("train", "Training"):
    import torch

    from illocute._util.hardware import best_device, mixed_precision
    from illocute.training.learners.optimisation import (
        like_length_batches,
        optimise,
        soft_loss,
        steps_for,
    )
    from illocute.training.learners.student_network import StudentNetwork

FEWEST_STEPS = 300
SMALL = 10_000
ENOUGH = 3_000_000
"""Texts to go through in all. A large pool needs fewer epochs to get there."""
MAX_PHRASE_WEIGHTS = 1 << 22
PRETRAINED_SIZE = 192


class StudentLearner(SoftLearner):
    """By default, the student sees punctuation if its training texts have some."""

    trials, refits = 5, True

    def __init__(
        self, settings: StudentSettings | None = None, punctuation: bool | None = None
    ) -> None:
        self.settings, self.punctuation = settings or StudentSettings(), punctuation

    def fit_shards(
        self, shards: Sequence[Shard], scheme: Scheme, seed: int, word_vectors: WordVectors | None
    ) -> Student:
        marks = is_punctuated(shards[0].texts) if self.punctuation is None else self.punctuation
        return fit_student(shards, scheme, Normalisation(marks), self.settings, seed, word_vectors)


def fit_student(
    shards: Sequence[Shard],
    scheme: Scheme,
    normalisation: Normalisation,
    settings: StudentSettings,
    seed: int,
    start: WordVectors | PretrainedUnits | None = None,
    earlier: Reader | None = None,
) -> Student:
    """Unless `start` has a vocabulary, that comes from the first shard.

    The training of an `earlier` network goes on. It needs its own sizes in `settings`, and as
    `start` either nothing or vectors for its own vocabulary.
    """
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()

    def prepared(shard: Shard) -> Shard:
        tidied = Shard([tidy(text) for text in shard.texts], shard.targets)
        return Shard(*with_bare_copies(*tidied)) if normalisation.punctuation else tidied

    first = prepared(shards[0])
    if earlier:
        vocabulary, network = earlier.vocabulary, _continued(earlier, settings, start)
    else:
        vocabulary, network = new_student(
            first.texts, normalisation, len(scheme.labels), settings, start
        )
    network.to(device).train()

    count = len(first.texts) * len(shards)
    size = settings.batch or int(np.clip(count // 400, 32, 256))
    epochs = settings.epochs or (3 if count < SMALL else int(np.clip(ENOUGH // count, 1, 6)))
    steps = max(FEWEST_STEPS, len(shards) * steps_for([first], size, epochs))

    def losses(shard: Shard) -> Iterator[torch.Tensor]:
        texts, targets = first if len(shards) == 1 else prepared(shard)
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
    optimise("training the student", optimiser, shards, losses, steps)
    return Student(scheme, normalisation, Reader(vocabulary, network.fold()))


def _continued(
    earlier: Reader, settings: StudentSettings, start: WordVectors | PretrainedUnits | None
) -> StudentNetwork:
    parts, pretrained = np.zeros((earlier.vocabulary.size, 1), np.int64), None
    if isinstance(start, PretrainedUnits):
        parts, pretrained = shared_parts(start.pieces), start.vectors
    buckets, outputs = earlier.weights.phrases.shape
    network = StudentNetwork(parts, pretrained, buckets, outputs, settings)
    network.unfold(earlier.weights)
    return network


def new_student(
    texts: list[str],
    normalisation: Normalisation,
    outputs: int,
    settings: StudentSettings,
    start: WordVectors | PretrainedUnits | None,
) -> tuple[Vocabulary, StudentNetwork]:
    """A vocabulary for these texts, unless one is given, and an untrained network to go with it."""
    pretrained = None
    if isinstance(start, PretrainedUnits):
        vocabulary, pieces, pretrained = start
    else:
        vocabulary, pieces = learn_vocabulary(texts, normalisation.punctuation, settings.pieces)
        if start:
            vectors = start([piece.removeprefix(WORD_START) for piece in pieces])
            pretrained = main_components(vectors, PRETRAINED_SIZE)
    length = len(vocabulary.cut(Utterances(texts).packed)[0])
    buckets = min(settings.buckets, 2 * length, MAX_PHRASE_WEIGHTS // outputs)
    return vocabulary, StudentNetwork(shared_parts(pieces), pretrained, buckets, outputs, settings)
