"""The JSON of many answers, put together without an object for each score."""

from collections.abc import Sequence
from itertools import repeat

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.formats.spans import Spans, interleave
from illocute.web.messages import Answer, Answers, Name

_ENCODER = msgspec.json.Encoder()
_UNLABELLED = _ENCODER.encode(Answer(None, None, {})).removesuffix(b"}}")


def encoded_answers(found: Predictions, ids: Sequence[Name] = ()) -> bytes:
    """The very bytes of `Answers`, for records with these ids or with none."""
    if found.explanations or found.resolved or found.audio_outcomes:
        return _ENCODER.encode(Answers(list(map(Answer.of, found, ids or repeat(None)))))
    rows, width = found.probabilities.shape
    first, labelled = np.arange(rows) * width, found.indices != NO_LABEL
    names = list(map(_ENCODER.encode, found.names))
    heads = Spans.of([*(b'{"label":%b,"score":' % name for name in names), _UNLABELLED])
    keys = Spans.of([b',"scores":{%b:' % names[0], *(b",%b:" % name for name in names[1:])])
    numbers = Spans.of_lines(_ENCODER.encode_lines(found.probabilities.ravel().tolist()))
    pairs = np.frombuffer(interleave(keys.take(np.tile(np.arange(width), rows)), numbers), np.uint8)
    bounds = np.append(numbers.starts[first], len(numbers.data))
    bounds += np.arange(rows + 1) * (len(keys.data) - width)  # keys come, and line feeds go
    scored = numbers.take(first + found.indices.clip(0)), Spans(pairs, bounds[:-1], bounds[1:])
    shown = (Spans(data, at, np.where(labelled, ends, at)) for data, at, ends in scored)
    answers = interleave(heads.take(found.indices), *shown, _tails(found, ids))
    return b'{"results":[%b]}' % answers[:-1]


def _tails(found: Predictions, ids: Sequence[Name]) -> Spans:
    """What follows each answer's last score, with a comma after it."""
    backs = np.zeros(len(found), int) if found.antecedents is None else found.antecedents
    each = backs.tolist() if ids else range(backs.max(initial=0) + 1)
    pairs = zip(ids or repeat(None), each, strict=False)
    lines = _ENCODER.encode_lines([Answer(None, None, {}, name, x or None) for name, x in pairs])
    _, starts, ends = Spans.of_lines(lines)
    data = np.frombuffer(lines.replace(b"\n", b","), np.uint8)
    tails = Spans(data, starts + len(_UNLABELLED), ends + 1)
    return tails if ids else tails.take(backs)
