"""What tagging files has to do for recordings: as inputs, and as fields of the output."""

import re
from pathlib import Path

from illocute.audio.recogniser import Recogniser
from illocute.data.fields import AUDIO, END, START
from illocute.data.predictions import NOT_HEARD, Predictions
from illocute.data.utterances import Utterance
from illocute.formats.base import Block
from illocute.formats.batches import Batch
from illocute.formats.documents import RecordBlock
from illocute.formats.fields import HEARING, TEXT, Record
from illocute.formats.writing import Columns
from illocute.models.base import Model
from illocute.pipeline.outputs import relinked, way_to

TRANSCRIPT = "transcript"
_GUESSED = re.compile(r"(?<!\w)[^\w\s]+|[^\w\s]+(?!\w)|[?!？！。、…]|(?<!\d)[.,]|[.,](?!\d)")
"""Marks, but not those inside `it's`, `e-mail` or `3.5`."""


class SpokenBlock(RecordBlock):
    """The records that stand for one recording. Their `audio` is written to suit the output."""

    has_audio = False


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
    block = SpokenBlock(file, list(enumerate(records, 1)))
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
    return {**more, **relinked(block, target)}
