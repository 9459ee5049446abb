"""Fitting a dialogue model to a transcript."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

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
from illocute.models.base import WordVectors
from illocute.models.folder import Normalisation
from illocute.models.students.dialogue import DialogueModel
from illocute.models.students.student import Reader
from illocute.training.augmentation import is_punctuated
from illocute.training.distillation import mix
from illocute.training.learners.base import SoftLearner, TrainingData
from illocute.training.learners.dialogue_windows import Retype, Window, augmented, batches, windows
from illocute.training.settings import DialogueSettings
from illocute.training.shards import DialogueShard
from illocute.training.splits import Groups, passages

with needs_extra("train", "Training"):
    import torch
    from torch.nn import functional

    from illocute._util.hardware import best_device
    from illocute.training.learners import student
    from illocute.training.learners.dialogue_network import TurnComparison, antecedent_slots
    from illocute.training.learners.optimisation import optimise, soft_loss

FEWEST_TURNS, MOST_TURNS = 32, 256
"""In one step. A small transcript gets fewer."""


class DialogueLearner(SoftLearner):
    """Learns from labelled turns in their context; turns without a label are context too.

    `shard` can give the examples weights, or hints.
    """

    refits = in_context = True
    unit = "turns"

    def __init__(
        self,
        settings: DialogueSettings | None = None,
        retype: Retype | None = None,
        word_vectors: WordVectors | None = None,
        shard: Callable[[Examples], DialogueShard] = DialogueShard.of,
    ) -> None:
        self.settings, self._retype = settings or DialogueSettings(), retype
        self._word_vectors, self._shard = word_vectors, shard

    def shard(self, examples: Examples) -> DialogueShard:
        return self._shard(examples)

    def groups(self, examples: Examples) -> Groups:
        return passages(examples)

    def data(self, examples: Examples) -> TrainingData:
        return super().data(examples)._replace(counts=self.shard(examples).targets.sum(0))

    def fit_shards(
        self,
        shards: Sequence[DialogueShard],
        scheme: Scheme,
        seed: int,
        word_vectors: WordVectors | None,
    ) -> DialogueModel:
        vectors = word_vectors or self._word_vectors
        return fit_dialogue(shards, scheme, self.settings, seed, self._retype, vectors)


def fit_dialogue(
    shards: Sequence[DialogueShard],
    scheme: Scheme,
    settings: DialogueSettings,
    seed: int,
    retype: Retype | None = None,
    word_vectors: WordVectors | None = None,
) -> DialogueModel:
    """The settings' peers are trained first. They then label each window just as it is shown."""
    if any((peer.back, peer.ahead) != (settings.back, settings.ahead) for peer in settings.peers):
        raise IllocuteError("a peer must read as many turns back and ahead as its student")
    teachers = [
        fit_dialogue(shards, scheme, peer, seed + number, retype, word_vectors)
        for number, peer in enumerate(settings.peers, 1)
    ]
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()

    def tidied(shard: DialogueShard) -> DialogueShard:
        return shard._replace(texts=list(map(tidy, shard.texts)))

    def shown(shard: DialogueShard, chosen: list[Window]) -> DialogueShard:
        return DialogueShard.joined([augmented(shard, w, settings, retype, rng) for w in chosen])

    first = tidied(shards[0])
    sampled = windows(first, rng)
    sample = shown(first, sampled)
    normalisation = Normalisation(is_punctuated(sample.texts))
    vocabulary, reader = student.new_student(
        sample.texts, normalisation, settings.summary, settings.student, word_vectors
    )
    salience = _salience(vocabulary, sample.texts)
    network = TurnComparison(len(scheme.labels), first.hints.max() + 1, settings).to(device)
    reader.to(device)
    size = int(np.clip(sum(window.size for window in sampled) // 100, FEWEST_TURNS, MOST_TURNS))

    def loss_of(batch: DialogueShard) -> torch.Tensor:
        said = Utterances(batch.texts)
        units, offsets = vocabulary.cut(said.packed)
        around = neighbours_of(batch.turns, said.packed.endings, settings.back, settings.ahead)
        slots = antecedent_slots(around.rows[:, : settings.back], batch.antecedents)
        _hide_neighbours(around.rows, slots, settings, rng)
        targets, slots = batch.targets, slots * batch.targets.sum(1, keepdims=True)
        if teachers:
            answers = [teacher.compared(said, around) for teacher in teachers]
            soft = np.mean([softmax(logits) for logits, _ in answers], 0)
            pointed = np.mean([shares for _, shares in answers], 0)
            pointed *= (soft @ scheme.dependent)[:, None]
            weights = targets.sum(1, keepdims=True)
            targets = mix(targets, soft, weights, settings.mixing)
            slots = mix(slots, pointed, weights, settings.mixing)
        echoes = echoes_of(units, offsets, salience, around.rows, settings.back)
        ngrams = hash_ngrams(units, offsets, len(reader.phrases))
        counted = (units, ngrams, np.diff(offsets), *around)
        inputs = [torch.tensor(a.astype(np.int64), device=device) for a in counted]
        # In full precision: matrices this small take longer in bfloat16.
        summaries, echoed = reader(*inputs[:3]), torch.tensor(echoes, device=device)
        logits, pointers, hints = network(summaries, *inputs[3:], echoed)
        hinted = functional.cross_entropy(
            hints, inputs[0].new_tensor(batch.hints), ignore_index=-1, reduction="sum"
        )
        return (
            soft_loss(logits, targets)
            + soft_loss(pointers, slots)
            + settings.hint_weight * hinted / len(logits)
        )

    def losses(shard: DialogueShard) -> Iterator[torch.Tensor]:
        shard = first if len(shards) == 1 else tidied(shard)
        return (loss_of(shown(shard, batch)) for batch in batches(windows(shard, rng), size))

    groups = [*reader.groups(), {"params": network.parameters()}]
    optimiser = torch.optim.AdamW(
        groups, settings.student.rate, weight_decay=settings.student.decay, fused=True
    )
    steps = max(student.FEWEST_STEPS, settings.epochs * len(shards) * len(batches(sampled, size)))
    optimise("training on the dialogues", optimiser, shards, losses, steps)
    context_weights = network.context_weights()
    return DialogueModel(
        scheme, normalisation, Reader(vocabulary, reader.fold()), salience, context_weights
    )


def _hide_neighbours(
    neighbours: np.ndarray, slots: np.ndarray, settings: DialogueSettings, rng: np.random.Generator
) -> None:
    """Hide neighbours at random, but never an antecedent, whose `slots` are given."""
    (count, _), (earlier, later) = neighbours.shape, np.hsplit(neighbours, [settings.back])
    later[rng.random(count) < settings.live] = ABSENT
    kept = np.maximum(rng.geometric(0.4, count) - 1, (slots.argmax(1) + 1) * slots.any(1))
    kept[rng.random(count) >= settings.forgetful] = settings.back
    earlier[np.arange(settings.back) >= kept[:, None]] = ABSENT


def _salience(vocabulary: Vocabulary, texts: list[str]) -> np.ndarray:
    """From nothing for marks and the commonest words up to one for the rarest."""
    units, _ = vocabulary.cut(Utterances(list(map(without_marks, texts))).packed)
    counts = np.bincount(units, minlength=vocabulary.size)
    marks = " ".join(c for c in set().union(*texts) if not without_marks(c))
    rarity = np.log((counts[RESERVED:].max() + 1) / (counts + 1))
    rarity[vocabulary.cut(Utterances(marks.split()).packed)[0]] = rarity[:RESERVED] = 0
    return (rarity / max(rarity.max(), 1)).astype(np.float32)
