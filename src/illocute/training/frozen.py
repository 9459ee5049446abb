"""The Swedish paper's neural classifier: one linear layer on a sentence encoder that stays put."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from illocute._util.storage import Memo, database, name_of
from illocute.data.scheme import Scheme
from illocute.models.encoders.encoder import Encoder
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.descent import descend, soft_loss, steps_for
from illocute.training.lessons import Lesson
from illocute.training.settings import TeacherSettings

AT_ONCE = 8192


def fit_frozen(
    lessons: Sequence[Lesson],
    scheme: Scheme,
    punctuation: bool,
    settings: TeacherSettings,
    seed: int,
    work: Path | None,
) -> Encoder:
    """Each text is encoded once. Its vector waits on disk, in the `work` folder if there is one."""
    network = EncoderNetwork(settings.encoder, len(scheme.labels), punctuation)
    weights = network.encoder.parameters()  # a name or a folder can come to mean another encoder
    name = name_of(punctuation, [zlib.crc32(w.detach().cpu().numpy().tobytes()) for w in weights])
    with database(work and work / f"vectors-{name}.sqlite") as connection:
        memo = Memo(connection, network.head.in_features)

        def vectors(texts: list[str]) -> np.ndarray:
            return memo.rows(texts, network.sentence_vectors)

        for lesson in lessons:
            memo.fill(lesson.texts, network.sentence_vectors)
        network.head = fit_head(lessons, vectors, settings, seed).to(network.device)
    return Encoder(scheme, network.eval())


def fit_head(
    lessons: Sequence[Lesson],
    vectors: Callable[[list[str]], np.ndarray],
    settings: TeacherSettings,
    seed: int,
) -> torch.nn.Linear:
    """Adam at a steady rate, on cross-entropy with weights that make the classes count equally."""
    torch.manual_seed(seed)
    rng, counts = np.random.default_rng(seed), sum(lesson.targets.sum(0) for lesson in lessons)
    weights = np.sum(counts) / np.size(counts) / np.maximum(counts, 1)
    head = torch.nn.Linear(vectors(lessons[0].texts[:1]).shape[1], len(weights))

    def study(lesson: Lesson) -> Iterator[torch.Tensor]:
        order = rng.permutation(len(lesson.texts))
        size = settings.batch * -(-AT_ONCE // settings.batch)
        for rows in np.split(order, range(size, len(order), size)):
            inputs = torch.from_numpy(vectors([lesson.texts[row] for row in rows]))
            targets = lesson.targets[rows] * weights
            for start in range(0, len(rows), settings.batch):
                batch = slice(start, start + settings.batch)
                yield soft_loss(head(inputs[batch]), targets[batch])

    optimiser = torch.optim.Adam(head.parameters(), settings.rate, fused=True)
    steps = steps_for(lessons, settings.batch, settings.epochs)
    descend("training the linear layer", optimiser, lessons, study, steps, steady=True)
    return head
