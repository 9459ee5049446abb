"""What XML and VRT share. Answers go into the start tags, and every other byte stays."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from illocute.data.fields import AUDIO, DIALOGUE, SPEAKER, START
from illocute.data.predictions import Predictions
from illocute.errors import warn
from illocute.formats.base import Block
from illocute.formats.documents import Amender, Answers, Builder, changes, with_numbers
from illocute.formats.encodings import check_writable
from illocute.formats.fields import ANTECEDENT, LABEL, TEXT, Record, as_text
from illocute.formats.markup import permitted
from illocute.formats.spans import Spans, interleave
from illocute.formats.streams import Chunk
from illocute.formats.writing import NO_MORE, Columns, answer_spans

Attributes = Sequence[tuple[str, str]]
ATTRIBUTE = r"""(?<!\s)\s++([^\s=<>/]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)')"""

_SPEAKERS = ("who", SPEAKER, "username")
_DIALOGUES = ("thread", "div", "text", "doc", "bncDoc")
"""In order of preference. A `div` is a conversation only in speech, under an `stext`."""
_CLOSING = re.compile(
    r" (?:(?<=[(\[] )|(?=[.,!?:;…)\]]++(?: |$)|(?:n't|'(?:s|d|m|ll|re|ve))\b))", re.MULTILINE
)
_ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        '"': "&quot;",
        "\n": "&#10;",
        "\r": "&#13;",
        "\t": "&#9;",
    }
)


def spelt_out(words: Iterable[str]) -> str:
    """Tokens with no record of their spacing, with the marks closed up as in writing."""
    return _CLOSING.sub("", " ".join(words))


class Around:
    """An element around sentences, within the elements around it."""

    def __init__(
        self, outer: "Around | None", tag: str, attributes: Attributes, number: int
    ) -> None:
        """`number` tells it from other elements of its kind, should it have no name."""
        self.outer, self.tag, self._attributes, self._number = outer, tag, attributes, number

    def within(self, outer: "Around | None") -> "Around":
        return Around(outer, self.tag, self._attributes, self._number)

    @cached_property
    def _names(self) -> dict[str, str]:
        own = dict(local(self._attributes))
        name = own.get("id") or own.get("_id") or own.get("n") or f"{self.tag} {self._number}"
        return (self.outer._names if self.outer else {}) | {self.tag: name}

    @cached_property
    def fields(self) -> Record:
        """Their attributes under Korp's names, such as `text_date`, and who speaks in what."""
        own, names = dict(local(self._attributes)), self._names
        fields = self.outer.fields if self.outer else {}
        fields = fields | {f"{self.tag}_{name}": value for name, value in own.items()}
        if self.tag in _DIALOGUES:
            tags = [t for t in _DIALOGUES if t in names and (t != "div" or "stext" in names)]
            fields |= {DIALOGUE: names[tags[0]]} if tags else {}
        return fields | _speaker(own)


def local(attributes: Attributes) -> Iterator[tuple[str, str]]:
    """Without their namespaces."""
    return ((name.rpartition("}")[2], value) for name, value in attributes)


def _speaker(attributes: dict[str, str]) -> Record:
    return next(({SPEAKER: attributes[name]} for name in _SPEAKERS if attributes.get(name)), {})


class Sentence(msgspec.Struct, gc=False):
    text: str
    attributes: Attributes
    around: Around | None
    span: tuple[int, int]
    """Where its start tag's attributes stand in the chunk."""


class SentenceBlock(Block):
    def __init__(self, chunk: Chunk, sentences: list[Sentence]) -> None:
        self.file, self._chunk, self._sentences = chunk.file, chunk, sentences
        self.texts = [sentence.text for sentence in sentences]

    @cached_property
    def has_audio(self) -> bool:
        return f" {AUDIO}=".encode() in self._chunk.data

    @property
    def is_timed(self) -> bool:
        return any(START in dict(sentence.attributes) for sentence in self._sentences[:1])

    def records(self) -> Iterator[tuple[int, Record]]:
        line, at = self._chunk.line, 0
        for text, attributes, around, (start, _) in map(msgspec.structs.astuple, self._sentences):
            line, at = line + self._chunk.data.count(b"\n", at, start), start
            own = {f"sentence_{n}" if n == TEXT else n: value for n, value in local(attributes)}
            record = {**own, TEXT: text, **(around.fields if around else {})}
            yield line, with_numbers(record | _speaker(own) | own)

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [sentence.span for sentence in self._sentences]

    def has_any(self, names: Iterable[str]) -> bool:
        """Whether a sentence may have one of these attributes."""
        data = self._chunk.data
        tags = b"".join([data[start:end] for start, end in self._spans])
        return any(name.encode() in tags for name in names)

    def with_added(self, *attributes: Spans) -> bytes:
        """Each column has something to add to each start tag."""
        data, ends = self._chunk.data, np.array([0, *(end for _, end in self._spans)])
        before = Spans(np.frombuffer(data, np.uint8), ends[:-1], ends[1:])
        return interleave(before, *attributes) + data[ends[-1] :]

    def amended(self, answers: Answers) -> bytes:
        if answers and not self.has_any([*answers, ANTECEDENT]):
            added = ([_attribute(name, v) for v in column] for name, column in answers.items())
            return self.with_added(
                Spans.of(["".join(x).encode() for x in zip(*added, strict=True)])
            )
        parts: list[bytes] = []
        data, at = self._chunk.data, 0
        for (start, end), new in zip(self._spans, changes(self, answers), strict=True):
            parts += data[at:start], _reset(data[start:end].decode(), new).encode()
            at = end
        return b"".join([*parts, data[at:]])


class SentenceAmender(Amender):
    def render(self, block: Any, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if more or predictions.explanations is not None or block.has_any([LABEL, ANTECEDENT]):
            return super().render(block, predictions, more)
        return block.with_added(*answer_spans(predictions, _attribute.__wrapped__, ""))


def escaped(text: str) -> str:
    return permitted(text).translate(_ESCAPES)


@lru_cache(1 << 14, typed=True)
def _attribute(name: str, value: object) -> str:
    text = as_text(value)
    return f' {name}="{escaped(text)}"' if text else ""


def _reset(attributes: str, new: dict[str, str]) -> str:
    kept = re.sub(ATTRIBUTE, lambda found: "" if found[1] in new else found[0], attributes)
    return kept + "".join(_attribute(name, value) for name, value in new.items())


def built(
    builder: Builder, token: Callable[[str], str], read_back: Callable[[list[str]], str]
) -> Iterator[bytes]:
    """Records from another format: a `text` for each dialogue, and a token for each word."""
    rows = ((entry, *builder.parts(entry)) for entry in builder.entries())
    for (_, name), dialogue in groupby(rows, lambda row: (row[0].file, row[2].get(DIALOGUE))):
        yield f"<text{_attribute('id', name)}>\n".encode()
        for entry, speaker, fields in dialogue:
            named: dict[str, str] = {}
            for field, value in {SPEAKER: speaker, **fields, DIALOGUE: ""}.items():
                field = re.sub(r"^(?![^\W\d])|^(?=xml)|[^\w.-]|[ªµº²³¹¼-¾]", "_", field)
                while field in named:
                    field += "_"
                named[field] = _attribute(field, value)
            check_writable(builder.name, entry.text)
            if read_back(words := permitted(entry.text).split()) != entry.text:
                warn(
                    f"{builder.name}: the format holds words, so some texts lose their exact "
                    "spacing or their control characters"
                )
            tokens = "".join(token(escaped(word)) + "\n" for word in words)
            yield f"<sentence{''.join(named.values())}>\n{tokens}</sentence>\n".encode()
        yield b"</text>\n"
