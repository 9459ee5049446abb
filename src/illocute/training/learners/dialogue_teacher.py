"""One encoder, fine-tuned on several tag sets at once, as the teacher of dialogue students."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from illocute._util.storage import name_of
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import NOBODY, Turns, Utterances
from illocute.errors import IllocuteError, needs_extra
from illocute.features.context import ABSENT, FARTHEST
from illocute.models.base import ContextWindow, Model
from illocute.models.folder import Normalisation
from illocute.training.learners.dialogue_windows import Retype, augmented, batches, windows
from illocute.training.settings import TeacherSettings
from illocute.training.shards import DialogueShard

with needs_extra("train", "Training"):
    import torch
    from safetensors.torch import load_model, save_model

    from illocute._util.hardware import mixed_precision
    from illocute.training.learners.dialogue_encoder import COMPARISON, DialogueEncoder
    from illocute.training.learners.dialogue_network import antecedent_slots
    from illocute.training.learners.optimisation import optimise, soft_loss

AUGMENTATION = replace(COMPARISON, back=0, ahead=0, bare=0.05, nameless=0.05)
"""No turns around a window, which would be read twice. Little is bare, as what it labels is not."""
RATE = 2e-4
FRESH_RATE = 8
"""How much faster the weights learn that are not pretrained."""
TURNS_AT_ONCE = 256


def teachers(
    shard: DialogueShard,
    schemes: Sequence[Scheme],
    settings: TeacherSettings,
    work: Path,
    retype: Retype | None = None,
    seed: int = 0,
) -> list["DialogueTeacher"]:
    """A teacher for each scheme. The shard's targets have the columns of all, one after another.

    The encoder and its answers stay in `work`, so that neither is computed twice.
    `settings.batch` counts turns.
    """
    torch.manual_seed(seed)
    bounds = np.cumsum([0, *(len(scheme.labels) for scheme in schemes)]).tolist()
    heads = list(map(slice, bounds, bounds[1:]))
    network = DialogueEncoder(settings.encoder, bounds[-1])
    said = _name(shard.texts, shard.turns)
    labels = shard.targets.tobytes(), shard.antecedents.tobytes()
    folder = work / f"dialogue-teacher-{name_of(said, labels, settings, seed)}"
    if (weights := folder / "model.safetensors").exists():
        load_model(network, weights)
    else:
        _fine_tune(network, shard, heads, settings, retype, np.random.default_rng(seed))
        folder.mkdir(parents=True, exist_ok=True)
        save_model(network, str(unfinished := weights.with_suffix(".part")))
        unfinished.replace(weights)
    network.eval()
    return [DialogueTeacher(network, *own, folder) for own in zip(schemes, heads, strict=True)]


def _name(texts: list[str], turns: Turns) -> str:
    """Speakers and dialogues are numbered anew in each run, so each goes by its first row."""
    found = (np.unique(numbers, return_index=True, return_inverse=True) for numbers in turns)
    firsts = [rows[inverse].tolist() for _, rows, inverse in found]
    return name_of(texts, firsts, (turns.speakers == NOBODY).tolist())


def _fine_tune(
    network: DialogueEncoder,
    shard: DialogueShard,
    heads: list[slice],
    settings: TeacherSettings,
    retype: Retype | None,
    rng: np.random.Generator,
) -> None:
    def losses(shard: DialogueShard) -> Iterator[torch.Tensor]:
        for chosen in batches(windows(shard, rng), settings.batch):
            batch = shard.joined([augmented(shard, w, AUGMENTATION, retype, rng) for w in chosen])
            said = Utterances(batch.texts)
            said.turns = batch.turns
            with mixed_precision(network.pretrained.device):
                logits, pointers, around = network(said)
            slots = antecedent_slots(around.rows[:, : COMPARISON.back], batch.antecedents)
            labelled = (soft_loss(logits[:, head], batch.targets[:, head]) for head in heads)
            yield sum(labelled, soft_loss(pointers, slots))

    network.count_words(shard.texts)
    # The encoder's own dropout stays off: it is slow on a CPU, and a few epochs do not need it.
    network.train().pretrained.encoder.eval()
    trained = {name: w for name, w in network.named_parameters() if w.requires_grad}
    old = [trained.pop(name) for name in list(trained) if name.startswith("pretrained.encoder.")]
    rate = settings.rate or RATE
    fresh = {"params": [*trained.values()], "lr": FRESH_RATE * rate}
    groups: list[dict[str, Any]] = [{"params": old}, fresh]
    optimise(
        "fine-tuning on the dialogues",
        torch.optim.AdamW(groups, lr=rate, fused=True),
        [shard],
        losses,
        settings.epochs * len(batches(windows(shard, rng), settings.batch)),
        before_step=lambda: torch.nn.utils.clip_grad_norm_(old, 1.0),
    )


class DialogueTeacher(Model):
    """One head of the encoder.

    Its answers vary a little with where a batch begins, so it serves for teaching only.
    """

    kind = "dialogue encoder"
    threaded, reads_details = False, True
    context_window = ContextWindow(FARTHEST, FARTHEST)

    def __init__(self, network: DialogueEncoder, scheme: Scheme, head: slice, work: Path) -> None:
        super().__init__(scheme, Normalisation(punctuation=True))
        self._network, self._head, self._work = network, head, work
        self.word_vectors = network.pretrained.word_vectors

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        if not (file := self._work / f"{_name(batch.texts, batch.turns)}.npy").exists():
            starts = range(0, len(batch), TURNS_AT_ONCE)
            with (unfinished := file.with_suffix(".part")).open("wb") as stream:
                np.save(stream, np.concatenate([self._answers(batch, at) for at in starts]))
            unfinished.replace(file)
        found = np.load(file)
        predictions = self.decide(batch, np.ascontiguousarray(found[:, self._head]))
        dependent = np.array([*self.scheme.dependent, False])  # the last is for NO_LABEL
        predictions.antecedents = found[:, -1].astype(np.int32) * dependent[predictions.indices]
        return predictions

    def _answers(self, batch: Utterances, start: int) -> np.ndarray:
        """For some turns, the logits of all the heads, and how far back an antecedent would be."""
        first = max(start - COMPARISON.back, 0)
        part = slice(first, start + TURNS_AT_ONCE + COMPARISON.ahead)
        with torch.no_grad(), mixed_precision(self._network.pretrained.device):
            logits, pointers, around = self._network(Utterances.of(batch.details[part]))
        own = np.arange(len(logits))
        best = around.rows[own, pointers.argmax(1).cpu().numpy()]
        found = np.c_[logits.cpu().numpy(), (own - best) * (best != ABSENT)]
        return found[start - first :][:TURNS_AT_ONCE].astype(np.float32)

    def write(self, path: Path) -> NoReturn:
        raise IllocuteError("a dialogue encoder only teaches; save its student")

    @classmethod
    def read(cls, *_: object) -> NoReturn:
        raise TypeError("a dialogue encoder is never saved as a model")
