"""Recordings as input files, and the fields that tagging adds about audio."""

import unicodedata
from pathlib import Path

from illocute.audio.recogniser import Recogniser
from illocute.data.fields import AUDIO, END, START
from illocute.data.predictions import NO_AUDIO, Predictions
from illocute.data.utterances import Utterance
from illocute.formats.base import Block
from illocute.formats.batches import BlockBatch
from illocute.formats.documents import RecordBlock
from illocute.formats.fields import AUDIO_OUTCOME, TEXT, Record
from illocute.formats.writing import Columns
from illocute.pipeline.outputs import relinked, way_to

TRANSCRIPT = "transcript"
_BREAKS = "?!？！。、…"
"""Marks that are never part of a word."""


class SpokenBlock(RecordBlock):
    """The records that stand for one recording. Their `audio` is written to suit the output."""

    has_audio = False


def unpunctuated(text: str) -> str:
    """The text without its punctuation. That inside `it's`, `e-mail` or `3.5` stays."""

    def stays(before: str, character: str, after: str) -> bool:
        if not unicodedata.category(character).startswith("P") or character in "%&#@":
            return True
        if character in ".,":
            return before.isdecimal() and after.isdecimal()
        in_word = all(unicodedata.category(c)[0] in "LMN" for c in (before, after))
        return in_word and character not in _BREAKS

    triples = zip(f" {text}", text, f"{text[1:]} ", strict=False)
    return " ".join("".join(triple[1] if stays(*triple) else " " for triple in triples).split())


def transcribed(file: str, target: str, language: str, recogniser: Recogniser) -> BlockBatch:
    """A recording as utterances. A model never sees the punctuation, which is only guessed."""
    link = _link(file, target)
    records: list[Record] = [
        {TEXT: words, TRANSCRIPT: said.text, AUDIO: link, START: said.start, END: said.end}
        for said in recogniser.utterances(file, language)
        if (words := unpunctuated(said.text))
    ]
    return _batch(file, records)


def transcription_failed(file: str, target: str) -> BlockBatch:
    """One record with no words, and with the fields of the others, as a table needs."""
    record = {TEXT: "", TRANSCRIPT: "", AUDIO: _link(file, target), START: None, END: None}
    return _batch(file, [record])


def untranscribed(file: str, target: str) -> BlockBatch:
    """A recording as one utterance, for a model that reads no text."""
    return _batch(file, [{AUDIO: _link(file, target)}])


def _link(file: str, target: str) -> str:
    return (way_to(Path(file).parent, target) / Path(file).name).as_posix()


def _batch(file: str, records: list[Record]) -> BlockBatch:
    block = SpokenBlock(file, list(enumerate(records, 1)))
    items = [
        Utterance(text, file=file, audio=file, start=record.get(START), end=record.get(END))
        for text, record in zip(block.texts, records, strict=True)
    ]
    return BlockBatch(block, items, range(len(items)))


def columns(block: Block, predictions: Predictions, target: str) -> Columns:
    """The stage, contour and error of each record, and its `audio_folder` if it needs one."""
    if not (block.has_audio or predictions.audio_outcomes or isinstance(block, SpokenBlock)):
        return {}
    audio_outcomes = [
        x or NO_AUDIO for x in predictions.audio_outcomes or [None] * len(predictions)
    ]
    more = {name: [x[at] for x in audio_outcomes] for at, name in enumerate(AUDIO_OUTCOME)}
    return {**more, **relinked(block, target)}
