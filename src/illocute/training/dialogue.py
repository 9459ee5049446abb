"""Fitting a dialogue model to a transcript."""

from collections.abc import Iterator

import numpy as np

from illocute.errors import needs_extra
from illocute.features.characters import without_marks
from illocute.features.context import ABSENT, surroundings
from illocute.features.ngrams import hash_ngrams
from illocute.features.units import RESERVED, Vocabulary
from illocute.formats.examples import Examples
from illocute.models.dialogue import Dialogue
from illocute.models.folder import Normalisation
from illocute.models.student import Reader
from illocute.sampling import partition
from illocute.scheme import Scheme
from illocute.training.augmentation import is_punctuated
from illocute.training.card import Trained, card
from illocute.training.fitting import calibrated
from illocute.training.settings import DialogueSettings
from illocute.training.splits import passages
from illocute.training.stretches import Retype, Transcript, spans, varied
from illocute.utterances import Utterances, tidy

with needs_extra("train", "Training"):
    import torch
    from torch.nn import functional

    from illocute.models.hardware import best_device, mixed_precision
    from illocute.training import student
    from illocute.training.descent import descend, soft_loss
    from illocute.training.dialogue_network import DialogueNetwork

MOST_STRETCHES = 8
"""In one step. A small transcript gets fewer."""


def train_dialogue(
    examples: Examples,
    settings: DialogueSettings | None = None,
    *,
    validation: Examples | None = None,
    balance: float = 0.0,
    seed: int = 0,
) -> Trained:
    """Train on labelled turns in their context; turns without a label are context too.

    A trial model that lacks the `validation` examples (by default, a tenth of the passages) gives
    the temperature and the scores. The final model then learns from everything.
    """
    if validation is None:
        held_out = partition(passages(examples), examples.labels, [9, 1], seed) == 1
    else:
        held_out = np.arange(len(examples) + len(validation)) >= len(examples)
        examples += validation
    trial, model = (
        fit_dialogue(Transcript.of(taught), examples.scheme, settings or DialogueSettings(), seed)
        for taught in (examples.select(~held_out), examples)
    )
    trained = calibrated_by(trial, model, examples.select(held_out), examples.counts, balance)
    model.card = card(trained, f"{len(examples):,} labelled turns", "", seed)
    return trained


def calibrated_by(
    trial: Dialogue, model: Dialogue, held_out: Examples, counts: np.ndarray, balance: float
) -> Trained:
    turns, rows, _ = held_out.in_context
    logits = trial.logits(Utterances.of(turns))[rows]
    return calibrated(model, logits, held_out.labels, counts, balance)


def fit_dialogue(
    transcript: Transcript,
    scheme: Scheme,
    settings: DialogueSettings,
    seed: int,
    retype: Retype | None = None,
    word_vectors: student.WordVectors | None = None,
) -> Dialogue:
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()
    transcript = transcript._replace(texts=list(map(tidy, transcript.texts)))
    stretches = spans(transcript, rng)
    sample = Transcript.joined([varied(transcript, s, settings, retype, rng) for s in stretches])
    normalisation = Normalisation(is_punctuated(sample.texts))
    vocabulary, reader = student.new_student(
        sample.texts, normalisation, settings.summary, settings.student, word_vectors
    )
    salience = _salience(vocabulary, sample.texts)
    network = DialogueNetwork(reader, len(scheme.labels), transcript.hints.max() + 1, settings)
    network.to(device).train()
    size = int(np.clip(len(stretches) // 100, 2, MOST_STRETCHES))

    def loss_of(batch: Transcript) -> torch.Tensor:
        packed = Utterances(batch.texts).packed
        units, offsets = vocabulary.cut(packed)
        around = surroundings(
            batch.turns, packed.endings, units, offsets, salience, settings.back, settings.ahead
        )
        around.neighbours[rng.random(len(batch.texts)) < settings.live, settings.back :] = ABSENT
        ngrams = hash_ngrams(units, offsets, len(reader.phrases))
        counted = (units, ngrams, np.diff(offsets), around.neighbours, around.relations)
        inputs = [torch.tensor(a.astype(np.int64), device=device) for a in counted]
        with mixed_precision(device):
            logits, pointers, hints = network(*inputs, torch.tensor(around.echoes, device=device))
        rows = np.where(batch.antecedents > 0, np.arange(len(logits)) - batch.antecedents, -2)
        slots = (around.neighbours[:, : settings.back] == rows[:, None]).astype(np.float32)
        hinted = functional.cross_entropy(
            hints, inputs[0].new_tensor(batch.hints), ignore_index=-1, reduction="sum"
        )
        return (
            soft_loss(logits, batch.targets)
            + soft_loss(pointers, slots * batch.targets.sum(1, keepdims=True))
            + settings.hint_weight * hinted / len(logits)
        )

    def study(lesson: Transcript) -> Iterator[torch.Tensor]:
        parts = spans(lesson, rng)
        for start in range(0, len(parts), size):
            chosen = parts[start : start + size]
            yield loss_of(
                Transcript.joined([varied(lesson, s, settings, retype, rng) for s in chosen])
            )

    optimiser = torch.optim.AdamW(
        network.groups(), settings.student.rate, weight_decay=settings.student.decay, fused=True
    )
    steps = max(student.FEWEST_STEPS, settings.epochs * -(-len(stretches) // size))
    descend("training on the dialogues", optimiser, [transcript], study, steps)
    comparison = network.comparison()
    return Dialogue(scheme, normalisation, Reader(vocabulary, reader.fold()), salience, comparison)


def _salience(vocabulary: Vocabulary, texts: list[str]) -> np.ndarray:
    """From nothing for marks and the commonest words up to one for the rarest."""
    units, _ = vocabulary.cut(Utterances(list(map(without_marks, texts))).packed)
    counts = np.bincount(units, minlength=vocabulary.size)
    marks = " ".join(c for c in set().union(*texts) if not without_marks(c))
    rarity = np.log((counts[RESERVED:].max() + 1) / (counts + 1))
    rarity[vocabulary.cut(Utterances(marks.split()).packed)[0]] = rarity[:RESERVED] = 0
    return (rarity / max(rarity.max(), 1)).astype(np.float32)
