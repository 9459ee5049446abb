"""Recordings as input files, and the fields that tagging adds about audio."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from illocute.audio.recogniser import Recogniser, Segment
from illocute.data.fields import AUDIO, END, SPEAKER, START
from illocute.data.predictions import NO_AUDIO, Predictions
from illocute.data.utterances import Utterance
from illocute.errors import warn
from illocute.formats.base import Block
from illocute.formats.batches import BlockBatch
from illocute.formats.documents import RecordBlock
from illocute.formats.fields import AUDIO_OUTCOME, TEXT, Record
from illocute.formats.writing import Columns
from illocute.models.base import Model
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


def as_read(transcript: str, model: Model) -> str:
    """The recogniser's marks stay, unless the model has a stage of its own that hears the voice."""
    return unpunctuated(transcript) if model.listens and not model.scheme.rise else transcript


def transcribed(file: str, target: str, model: Model, recogniser: Recogniser) -> BlockBatch:
    """A recording as acts. Only one that ends at a pause has an ending that can be heard."""
    link, records, items = _link(file, target), [], []
    for said, last in _acts(recogniser.utterances(file, model.scheme.language), model):
        text = as_read(said.text, model) if last else said.text
        speaker = "" if said.channel is None else f"channel {said.channel + 1}"
        record = {TEXT: text, TRANSCRIPT: said.text, AUDIO: link, START: said.start, END: said.end}
        records.append(record | ({SPEAKER: speaker} if speaker else {}))
        heard = Utterance(text, file=file, speaker=speaker, channel=said.channel, transcribed=True)
        if last:
            heard.audio, heard.start, heard.end = file, said.start, said.end
        items.append(heard)
    if not records:
        warn(f"{file}: the recogniser heard no words")
    return BlockBatch(SpokenBlock(file, list(enumerate(records, 1))), items, range(len(items)))


def _acts(segments: Iterable[Segment], model: Model) -> Iterator[tuple[Segment, bool]]:
    """Each with a share of its segment's time, by its length, and whether it is the last."""
    from illocute.models.students.segmenter import bundled_segmenter
    from illocute.pipeline.splitting import is_for_talk

    for said in segments:
        if not unpunctuated(said.text):
            continue
        parts = bundled_segmenter().split([said.text], is_for_talk(model))
        shares = np.append(parts.starts, len(said.text)) / len(said.text)
        times = (said.start + (said.end - said.start) * shares).round(2).tolist()
        for at, text in enumerate(parts.texts, 1):
            yield Segment(text, times[at - 1], times[at], said.channel), at == len(parts.texts)


def transcription_failed(file: str, target: str, recogniser: Recogniser) -> BlockBatch:
    """One record with no words, and with the fields of the others, as a table needs."""
    record = {TEXT: "", TRANSCRIPT: "", AUDIO: _link(file, target), START: None, END: None}
    return _whole(file, record | ({SPEAKER: ""} if recogniser.channels else {}))


def untranscribed(file: str, target: str) -> BlockBatch:
    """A recording as one utterance, for a model that reads no text."""
    return _whole(file, {AUDIO: _link(file, target)})


def _link(file: str, target: str) -> str:
    return (way_to(Path(file).parent, target) / Path(file).name).as_posix()


def _whole(file: str, record: Record) -> BlockBatch:
    block = SpokenBlock(file, [(1, record)])
    return BlockBatch(block, [Utterance("", file=file, audio=file)], range(1))


def columns(block: Block, predictions: Predictions, target: str) -> Columns:
    """The stage, contour and error of each record, and its `audio_folder` if it needs one."""
    if not (block.has_audio or predictions.audio_outcomes or isinstance(block, SpokenBlock)):
        return {}
    audio_outcomes = [
        x or NO_AUDIO for x in predictions.audio_outcomes or [None] * len(predictions)
    ]
    more = {name: [x[at] for x in audio_outcomes] for at, name in enumerate(AUDIO_OUTCOME)}
    return {**more, **relinked(block, target)}
