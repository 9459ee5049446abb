"""Training data with soft labels, in parts that each fit in memory."""

from typing import NamedTuple

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Turns, Utterance, Utterances
from illocute.formats.examples import Examples


def label_texts(scheme: Scheme, in_use: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names and definitions of the labels in use, as more examples, and their labels."""
    rows = [
        (text.replace("_", " "), index)
        for index in np.unique(in_use)
        for text in (scheme.labels[index].name, scheme.labels[index].definition)
        if sum(map(str.isalpha, text)) > 1
    ]
    return [text for text, _ in rows], np.array([index for _, index in rows], int)


class Shard(NamedTuple):
    texts: list[str]
    targets: np.ndarray
    """For each text, a probability for each label, times the weight of that text."""

    @classmethod
    def of(cls, examples: Examples) -> "Shard":
        one_hot = np.eye(len(examples.scheme.labels), dtype=np.float32)[examples.labels]
        return cls(examples.texts, one_hot)

    def with_label_texts(self, scheme: Scheme) -> "Shard":
        texts, labels = label_texts(scheme, self.targets.argmax(1))
        targets = np.eye(len(scheme.labels), dtype=np.float32)[labels]
        return Shard.joined([self, Shard(texts, targets)])

    def part(self, start: int, end: int) -> "Shard":
        return Shard(self.texts[start:end], self.targets[start:end])

    @classmethod
    def joined(cls, parts: list["Shard"]) -> "Shard":
        texts = [text for part in parts for text in part.texts]
        return cls(texts, np.concatenate([part.targets for part in parts]))


class DialogueShard(NamedTuple):
    """Turns in their order. Those whose targets are all zero are there as context."""

    texts: list[str]
    speakers: np.ndarray
    dialogues: np.ndarray
    targets: np.ndarray
    antecedents: np.ndarray
    """How many rows back, or 0."""
    hints: np.ndarray
    """A label from some other set, to learn as a second task, or -1."""

    @classmethod
    def of(cls, examples: Examples) -> "DialogueShard":
        turns, rows, backs = examples.in_context
        targets = np.zeros((len(turns), len(examples.counts)), np.float32)
        targets[rows, examples.labels] = 1
        return cls.of_turns(turns, targets, np.bincount(rows, backs, len(turns)).astype(int))

    @classmethod
    def of_turns(
        cls, turns: list[Utterance], targets: np.ndarray, antecedents: np.ndarray
    ) -> "DialogueShard":
        batch = Utterances.of(turns)
        return cls(batch.texts, *batch.turns, targets, antecedents, np.full(len(turns), -1))

    @property
    def turns(self) -> Turns:
        return Turns(self.speakers, self.dialogues)

    def part(self, start: int, end: int) -> "DialogueShard":
        return DialogueShard(self.texts[start:end], *(a[start:end].copy() for a in self[1:]))

    @classmethod
    def joined(cls, parts: list["DialogueShard"]) -> "DialogueShard":
        """No dialogue goes on from one part into the next."""
        texts, speakers, numbers, *labels = zip(*parts, strict=True)
        starts = np.concatenate([np.diff(own, prepend=own[:1] - 1) != 0 for own in numbers])
        dialogues = starts.cumsum(dtype=np.int32)
        whole = [text for part in texts for text in part]
        return cls(whole, np.concatenate(speakers), dialogues, *map(np.concatenate, labels))
