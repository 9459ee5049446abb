"""CoNLL-U. A sentence's fields are its `# name = value` comments; its lines stay as they are."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from illocute.data.fields import AUDIO, DIALOGUE, TOKENS
from illocute.data.predictions import Predictions
from illocute.formats.base import Block, Entry, Parse, ReadOptions
from illocute.formats.conllu_layout import (
    SOUND,
    TANGLED,
    comment_values,
    laid_out,
    mentions_newdoc,
    spliced,
)
from illocute.formats.encoded import Encoded, EncodedBlock
from illocute.formats.fields import (
    ANTECEDENT,
    EXPLANATION,
    KEPT_AS,
    LABEL,
    REMARKS,
    SCORE,
    TEXT,
    Record,
    as_text,
    one_line,
)
from illocute.formats.spans import Spans
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import after_last_blank_line
from illocute.formats.writing import NO_MORE, Columns, Writer, score_texts

SENTENCE_ID = "sent_id"

_TOKENS = re.compile(r"(?:[0-9]++(?:[-.][0-9]++)?+(?:\t[^\t\n]*+){9}+\n)++")
_COMMENT = re.compile(r"^#[ \t]*([^=\n]*[^=\s])[ \t]*= ?(.*?)\r?$", re.MULTILINE)
_NEW_DOCUMENT = re.compile(r"\n# ?newdoc")


@cache
def _comment(name: str) -> re.Pattern[str]:
    """It looks in comments with a line break put before them: a fixed start makes that fast."""
    return re.compile(rf"\n#[ \t]*+(?:{name})[ \t]*+= ?(.*)")


_STALE = _comment("|".join([SCORE, *REMARKS]))


class Sentence(NamedTuple):
    comments: str
    tokens: str
    gap: str


class ConlluBlock(EncodedBlock):
    def __init__(self, chunk: Chunk, document: int) -> None:
        """`document` is the line of the last `# newdoc` before the chunk, or 0."""
        self.file, self._line, self._document = chunk.file, chunk.line, document
        content, self.data = chunk.text(), chunk.data
        self._content = Spans.of_lines(chunk.data)
        self.layout, fault = laid_out(self._content)
        if fault != SOUND:
            raise chunk.error(fault, _fault(content.split("\n", fault + 1)[fault]))
        written = comment_values(self._content, self.layout, [TEXT], False)
        self._written = Encoded(written)
        self.encoded = self._written if (written.starts < written.ends).all() else None

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        if self.encoded is not None:
            return self.encoded.texts
        both = zip(self._written.texts, self._tokens, strict=True)
        return [text or _spell_out(tokens) for text, tokens in both]

    def _between(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        return Encoded(Spans(self._content.data, starts, ends)).texts

    @cached_property
    def _tokens(self) -> list[str]:
        return self._between(self.layout.tokens, self.layout.gaps)

    @cached_property
    def _each_comments(self) -> list[str]:
        return self._between(self.layout.starts, self.layout.tokens)

    @cached_property
    def sentences(self) -> list[Sentence]:
        gaps = self._between(self.layout.gaps, self.layout.ends)
        return list(map(Sentence, self._each_comments, self._tokens, gaps))

    @property
    def lead(self) -> str:
        """The blank lines before the first sentence."""
        return self.data[: self.layout.starts.min(initial=len(self.data))].decode()

    @property
    def _lines(self) -> list[int]:
        return (self.layout.lines + self._line).tolist()

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        return self._lines, list(map(self._column, names))

    def _column(self, name: str) -> Iterable[str]:
        if name == TOKENS:
            return self._tokens
        found = self._values(name)
        values: Iterable[str] = Encoded(found) if found.ends.any() else repeat("")
        if name == DIALOGUE and (self._document or mentions_newdoc(self._content.data)):
            return map(_first_named, values, self._documents())
        return values

    def _values(self, name: str) -> Spans:
        if name == "id":
            return comment_values(self._content, self.layout, [SENTENCE_ID, name], False)
        names = [name] if name.isascii() else {name, name.lower(), name.title(), name.upper()}
        return comment_values(self._content, self.layout, names, True)

    @cached_property
    def has_audio(self) -> bool:
        return bool(self._values(AUDIO).ends.any())

    def _documents(self) -> Iterator[str]:
        """For each sentence, the line that began its document."""
        document = self._document
        for line, own in zip(self._lines, self._each_comments, strict=True):
            if found := _NEW_DOCUMENT.search(comments := "\n" + own):
                document = line + comments.count("\n", 0, found.start())
            yield f"the document at line {document}" if document else ""

    def written(self) -> list[str]:
        return [s.comments + s.tokens + _line_end(s) for s in self.sentences]

    def records(self) -> Iterator[tuple[int, Record]]:
        for line, sentence, text in zip(self._lines, self.sentences, self.texts, strict=True):
            record = dict(_COMMENT.findall(sentence.comments))
            if "id" not in record:
                record = {"id" if name == SENTENCE_ID else name: v for name, v in record.items()}
            record[TEXT] = text
            if sentence.tokens:
                record[TOKENS] = sentence.tokens.replace("\r\n", "\n")
            yield line, record


def _first_named(one: str, other: str) -> str:
    return one or other


def _line_end(sentence: Sentence) -> str:
    lines = sentence.comments or sentence.tokens
    return "\r\n" if lines[lines.index("\n") - 1] == "\r" else "\n"


def _fault(line: str) -> str:
    if line.startswith("#"):
        return "a comment among the token lines; a blank line must end each sentence"
    columns = line.split("\t")
    if len(columns) != 10:
        return f"a token line needs 10 tab-separated columns, but this one has {len(columns)}"
    return f"'{columns[0][:40]}' is not a token number"


def _spell_out(tokens: str) -> str:
    """The text of a sentence with no `# text` comment."""
    words, covered = [], ""
    for line in tokens.split("\n")[:-1]:
        number, form, *_, misc = line.split("\t")
        if "." in number:  # an empty node
            continue
        if covered:  # a part of a multiword token
            covered = "" if number == covered else covered
            continue
        covered = number.partition("-")[2]
        words.append(form if "SpaceAfter=No" in misc else form + " ")
    return "".join(words).rstrip()


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    document = 0
    for chunk in source.chunks(after_last_blank_line):
        yield partial(ConlluBlock, chunk, document)
        if mentions_newdoc(np.frombuffer(chunk.data, np.uint8)):
            data = b"\n" + chunk.data
            at = max(data.rfind(b"\n# newdoc"), data.rfind(b"\n#newdoc"))
            document = chunk.line + data.count(b"\n", 0, at) if at >= 0 else document


class ConlluWriter(Writer):
    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if not isinstance(block, ConlluBlock):
            return super().render(block, predictions, more)
        bare = not more and predictions.explanations is None and predictions.antecedents is None
        if bare and len(predictions) and TANGLED not in block.layout.labels:
            return spliced(block.data, block.layout, predictions)
        parts, scores = [block.lead], score_texts(predictions)
        reasons = predictions.explanations or [None] * len(scores)
        backs = (
            repeat(None) if predictions.antecedents is None else predictions.antecedents.tolist()
        )
        remarks = {EXPLANATION: reasons, **more}
        for sentence, label, score, back, *values in zip(
            block.sentences, predictions.labels, scores, backs, *remarks.values(), strict=False
        ):
            (comments, tokens, gap), end = sentence, _line_end(sentence)
            if LABEL in comments:
                comments = _retired(comments, LABEL)
            if back is not None and ANTECEDENT in comments:
                comments = _retired(comments, ANTECEDENT)
            if label is not None:
                comments += f"# {LABEL} = {one_line(label)}{end}# {SCORE} = {score}{end}"
            if back:
                comments += f"# {ANTECEDENT} = {back}{end}"
            if any(values):
                for name, value in zip(remarks, values, strict=True):
                    if value is not None:
                        comments = _comment(name).sub("", "\n" + comments)[1:]
                        comments += f"# {name} = {one_line(value)}{end}"
            parts += comments, tokens, gap or end
        return "".join(parts).encode()

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        return "".join(_sentence_of(entry.text, entry.record) for entry in entries).encode()


def _retired(comments: str, name: str) -> str:
    """What `relabel` does to a record, done in place so that all other comments stay as written."""
    comments, old, kept = "\n" + comments, _comment(name), KEPT_AS[name]
    if comments.count(name) == 1 and old.search(comments):
        return comments[1:].replace(name, kept)
    keep = not _comment(kept).search(comments)
    comments = old.sub(lambda found: found[0].replace(name, kept, 1) if keep else "", comments)
    return _STALE.sub("", comments)[1:]


def _sentence_of(text: str, record: Record) -> str:
    """A record from another format. Without token lines of its own, it is split at spaces."""
    words = enumerate(text.split(), 1)
    tokens = as_text(record.pop(TOKENS, None))
    if not _TOKENS.fullmatch(tokens):
        record |= {TOKENS: tokens} if tokens else {}
        tokens = "".join(f"{number}\t{word}" + "\t_" * 8 + "\n" for number, word in words)
    comments = "".join(
        f"# {SENTENCE_ID if name == 'id' else one_line(name)} = {one_line(as_text(value))}\n"
        for name, value in {**record, TEXT: text}.items()
        if value is not None
    )
    return f"{comments}{tokens}\n"
