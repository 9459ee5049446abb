"""Fitting a dialogue model to a transcript."""

from collections.abc import Iterator

import numpy as np

from illocute._util.sampling import partition
from illocute.data.normalisation import tidy
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError, needs_extra
from illocute.features.characters import without_marks
from illocute.features.context import ABSENT, echoes_of, neighbours_of
from illocute.features.ngrams import hash_ngrams
from illocute.features.units import RESERVED, Vocabulary
from illocute.formats.examples import Examples
from illocute.models.folder import Normalisation
from illocute.models.students.dialogue import Dialogue
from illocute.models.students.student import Reader
from illocute.training.augmentation import is_punctuated
from illocute.training.card import Trained, card
from illocute.training.fitting import calibrated, with_held_out
from illocute.training.settings import DialogueSettings
from illocute.training.splits import passages
from illocute.training.stretches import Retype, Transcript, spans, varied

with needs_extra("train", "Training"):
    import torch
    from torch.nn import functional

    from illocute._util.hardware import best_device, mixed_precision
    from illocute.training import student
    from illocute.training.descent import descend, soft_loss
    from illocute.training.dialogue_network import DialogueNetwork

SOFT_SHARE, UNLABELLED_WEIGHT = 0.75, 0.4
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
        examples, (held_out,) = with_held_out(examples, validation, 1, seed)
    trial, model = (
        fit_dialogue(Transcript.of(taught), examples.scheme, settings or DialogueSettings(), seed)
        for taught in (examples.select(~held_out), examples)
    )
    turns, rows, _ = examples.in_context
    logits = trial.logits(Utterances.of(turns))[rows[held_out]]
    trained = calibrated(model, logits, examples.labels[held_out], examples.counts, balance)
    model.card = card(trained, f"{len(examples):,} labelled turns", "", seed)
    return trained


def fit_dialogue(
    transcript: Transcript,
    scheme: Scheme,
    settings: DialogueSettings,
    seed: int,
    retype: Retype | None = None,
    word_vectors: student.WordVectors | None = None,
) -> Dialogue:
    """The settings' peers are trained first. They then label each stretch just as it is shown."""
    if any((peer.back, peer.ahead) != (settings.back, settings.ahead) for peer in settings.peers):
        raise IllocuteError("a peer must read as many turns back and ahead as its student")
    teachers = [
        fit_dialogue(transcript, scheme, peer, seed + number, retype, word_vectors)
        for number, peer in enumerate(settings.peers, 1)
    ]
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
        said = Utterances(batch.texts)
        units, offsets = vocabulary.cut(said.packed)
        around = neighbours_of(batch.turns, said.packed.endings, settings.back, settings.ahead)
        slots = _narrow(around.rows, batch.antecedents, settings, rng)
        targets, slots = batch.targets, slots * batch.targets.sum(1, keepdims=True)
        if teachers:
            targets, slots = _taught(
                targets, slots, [t.compared(said, around) for t in teachers], scheme
            )
        echoes = echoes_of(units, offsets, salience, around.rows, settings.back)
        ngrams = hash_ngrams(units, offsets, len(reader.phrases))
        counted = (units, ngrams, np.diff(offsets), *around)
        inputs = [torch.tensor(a.astype(np.int64), device=device) for a in counted]
        with mixed_precision(device):
            logits, pointers, hints = network(*inputs, torch.tensor(echoes, device=device))
        hinted = functional.cross_entropy(
            hints, inputs[0].new_tensor(batch.hints), ignore_index=-1, reduction="sum"
        )
        return (
            soft_loss(logits, targets)
            + soft_loss(pointers, slots)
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


def _taught(
    targets: np.ndarray,
    slots: np.ndarray,
    said: list[tuple[np.ndarray, np.ndarray]],
    scheme: Scheme,
) -> tuple[np.ndarray, np.ndarray]:
    """Mix the teachers' mean answers into the true ones. They answer for unlabelled turns too."""
    soft = np.mean([softmax(logits) for logits, _ in said], 0)
    pointed = np.mean([shares for _, shares in said], 0) * (soft @ scheme.dependent)[:, None]
    weights = SOFT_SHARE * np.maximum(targets.sum(1, keepdims=True), UNLABELLED_WEIGHT)
    return (1 - SOFT_SHARE) * targets + weights * soft, (1 - SOFT_SHARE) * slots + weights * pointed


def _narrow(
    neighbours: np.ndarray,
    antecedents: np.ndarray,
    settings: DialogueSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Hide neighbours at random, but never an antecedent. Return a mask of the slots of those."""
    (count, _), (earlier, later) = neighbours.shape, np.hsplit(neighbours, [settings.back])
    slots = (earlier == (np.arange(count) - antecedents)[:, None]) & (earlier != ABSENT)
    later[rng.random(count) < settings.live] = ABSENT
    kept = np.maximum(rng.geometric(0.4, count) - 1, (slots.argmax(1) + 1) * slots.any(1))
    kept[rng.random(count) >= settings.forgetful] = settings.back
    earlier[np.arange(settings.back) >= kept[:, None]] = ABSENT
    return slots


def _salience(vocabulary: Vocabulary, texts: list[str]) -> np.ndarray:
    """From nothing for marks and the commonest words up to one for the rarest."""
    units, _ = vocabulary.cut(Utterances(list(map(without_marks, texts))).packed)
    counts = np.bincount(units, minlength=vocabulary.size)
    marks = " ".join(c for c in set().union(*texts) if not without_marks(c))
    rarity = np.log((counts[RESERVED:].max() + 1) / (counts + 1))
    rarity[vocabulary.cut(Utterances(marks.split()).packed)[0]] = rarity[:RESERVED] = 0
    return (rarity / max(rarity.max(), 1)).astype(np.float32)
