"""What the Korean paper's networks share, and the two that read text: its FCI module."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import msgspec
import numpy as np

from illocute.data.normalisation import tidy
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.characters import wording
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.korean_paper.networks import (
    CHARACTERS,
    FIRST_CHARACTER,
    PADDING,
    UNKNOWN,
    Attentive,
    Branch,
    PaperNetwork,
    Shape,
    TextConvolutions,
)
from illocute.models.scorer import Rescalable, Scorer

SHAPE, ALPHABET = "network.json", "characters"
READ_AT_ONCE = 256


def last_characters(text: str, punctuation: bool) -> str:
    """What a network reads of a text."""
    text = tidy(text)
    return (re.sub(r" (?=[^\w ])", "", text.lower()) if punctuation else wording(text))[
        -CHARACTERS:
    ]


class PaperModel(Rescalable):
    """A kind names its branches."""

    threaded = False
    text_branches: ClassVar[tuple[Branch, ...]] = ()
    sound_branches: ClassVar[tuple[Branch, ...]] = ()

    def __init__(
        self, scheme: Scheme, normalisation: Normalisation, shape: Shape, alphabet: str
    ) -> None:
        super().__init__(scheme, normalisation)
        self.shape, self.alphabet = shape, alphabet
        self._numbers = {character: at for at, character in enumerate(alphabet, FIRST_CHARACTER)}
        self.network = PaperNetwork(
            self.text_branches, self.sound_branches, shape, len(alphabet), len(scheme.labels)
        )

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row of character numbers for each text, padded at the start."""
        rows = np.full((len(texts), CHARACTERS), PADDING)
        for row, text in zip(rows, texts, strict=True):
            ending = last_characters(text, self.normalisation.punctuation)
            row[CHARACTERS - len(ending) :] = [self._numbers.get(c, UNKNOWN) for c in ending]
        return rows

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        weight, bias = self.network.output.weight.data, self.network.output.bias.data
        weight *= factor
        bias.mul_(factor).add_(bias.new_tensor(shift))

    def write(self, path: Path) -> None:
        alphabet = np.array([ord(character) for character in self.alphabet], np.uint32)
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.weights().items()}
        folder.write_arrays(path, weights | {ALPHABET: alphabet})
        folder.write_json(path / SHAPE, self.shape)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        try:
            shape = msgspec.json.decode((path / SHAPE).read_bytes(), type=Shape)
        except msgspec.DecodeError as error:
            raise ValueError(f"{SHAPE}: {error}") from error
        codes = folder.read_arrays(path, {ALPHABET: (np.uint32, "characters")})[ALPHABET]
        alphabet = codes.tobytes().decode("utf-32-le", "surrogatepass")
        model = cls(config.scheme, config.normalisation, shape, alphabet)
        weights = model.network.weights()
        layout = {name: (np.float32, " ".join(map(str, w.shape))) for name, w in weights.items()}
        sizes = {str(size): size for tensor in weights.values() for size in tensor.shape}
        for name, array in folder.read_arrays(path, layout, **sizes).items():
            weights[name].copy_(weights[name].new_tensor(array))
        return model


class CharacterModel(PaperModel, Scorer):
    def logits(self, batch: Utterances) -> np.ndarray:
        rows = self.encode(batch.texts)
        parts = np.split(rows, range(READ_AT_ONCE, len(rows), READ_AT_ONCE))
        return np.concatenate([self.network.logits(part) for part in parts])


class CharacterLstm(CharacterModel):
    kind = "char-bilstm"
    text_branches = (Attentive,)


class CharacterCnn(CharacterModel):
    kind = "char-cnn"
    text_branches = (TextConvolutions,)
