"""What tagging files has to do for recordings: as inputs, and as fields of the output."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from illocute.formats.base import HEARING, TEXT, Block, Columns, Record
from illocute.formats.batches import Batch
from illocute.models.base import Model
from illocute.models.recogniser import Recogniser
from illocute.pipeline.outputs import audio_folders, moves, way_to
from illocute.predictions import NOT_HEARD, Predictions
from illocute.utterances import AUDIO, AUDIO_FOLDER, END, START, Utterance

TRANSCRIPT = "transcript"
_GUESSED = re.compile(r"(?<!\w)[^\w\s]+|[^\w\s]+(?!\w)|[?!？！。、…]|(?<!\d)[.,]|[.,](?!\d)")
"""Marks, but not those inside `it's`, `e-mail` or `3.5`."""


class SpokenBlock(Block):
    """The records that stand for one recording. Their `audio` is written to suit the output."""

    def __init__(self, file: str, records: list[Record]) -> None:
        self.file, self._records = file, records
        self.texts = [record.get(TEXT, "") for record in records]

    def records(self) -> Iterator[tuple[int, Record]]:
        return enumerate(self._records, 1)

    def written(self) -> list[str]:
        return [text + "\n" for text in self.texts]


def unpunctuated(text: str) -> str:
    return " ".join(_GUESSED.sub(" ", text).split())


def spoken(file: str, target: str, model: Model, recogniser: Recogniser) -> Batch:
    """A recording as utterances. A model never sees the marks, which are only guessed."""
    records: list[Record] = [
        {AUDIO: (way_to(Path(file).parent, target) / Path(file).name).as_posix()}
    ]
    if model.reads_text:
        records = [
            {TEXT: words, TRANSCRIPT: said.text, **records[0], START: said.start, END: said.end}
            for said in recogniser.utterances(file, model.scheme.language)
            if (words := unpunctuated(said.text))
        ]
    block = SpokenBlock(file, records)
    items = [
        Utterance(text, file=file, audio=file, start=record.get(START), end=record.get(END))
        for text, record in zip(block.texts, records, strict=True)
    ]
    return Batch(block, items, range(len(items)))


def columns(block: Block, predictions: Predictions, target: str) -> Columns:
    """What became of each recording, and where its path now starts."""
    if not (block.has_audio or predictions.hearings):
        return {}
    hearings = [x or NOT_HEARD for x in predictions.hearings or [None] * len(predictions)]
    more = {name: [x[at] for x in hearings] for at, name in enumerate(HEARING)}
    if block.has_audio and moves(block.file, target):
        _, fields = block.columns((AUDIO, AUDIO_FOLDER))
        more[AUDIO_FOLDER] = list(
            map(audio_folders(block.file, target), *(islice(f, len(hearings)) for f in fields))
        )
    return more
