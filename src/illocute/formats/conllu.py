"""CoNLL-U. A sentence's fields are its `# name = value` comments; its lines stay as they are."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from illocute.data.fields import AUDIO, DIALOGUE, START, TOKENS
from illocute.data.predictions import Predictions
from illocute.errors import warn
from illocute.formats.base import Block, Entry, Parse, ReadOptions
from illocute.formats.conllu_layout import (
    SOUND,
    TANGLED,
    comment_values,
    laid_out,
    mentions_newdoc,
    spliced,
)
from illocute.formats.conllu_tokens import (
    COLUMNS,
    DECLARATION,
    WELL_FORMED,
    fault_in,
    in_usual_columns,
    split_at_spaces,
    text_of,
)
from illocute.formats.encoded import Encoded, EncodedBlock
from illocute.formats.encodings import check_writable
from illocute.formats.fields import (
    ANTECEDENT,
    KEPT_AS,
    REMARKS,
    SCORE,
    TEXT,
    Record,
    as_text,
    find_field,
    one_line,
)
from illocute.formats.names import stem_of
from illocute.formats.spans import Spans
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import after_last_blank_line
from illocute.formats.true_labels import KEPT, relabel
from illocute.formats.writing import NO_MORE, Columns, Writer, answer_columns, score_texts

SENTENCE_ID = "sent_id"

_COMMENT = re.compile(r"^#[ \t]*([^=\n]*[^=\s])[ \t]*= ?(.*?)\r?$", re.MULTILINE)
_NEW_DOCUMENT = re.compile(rb"\n# ?newdoc(?:[ \t_]+id[ \t]*=(.*))?")


@cache
def _comment(name: str) -> re.Pattern[str]:
    """It looks in comments with a line break put before them: a fixed start makes that fast."""
    return re.compile(rf"\n#[ \t]*+(?:{name})[ \t]*+= ?(.*)")


class _Document(NamedTuple):
    name: str = ""
    number: int = 0


_NO_DOCUMENT = _Document()


class ConlluSentence(NamedTuple):
    comments: str
    tokens: str
    gap: str


class ConlluBlock(EncodedBlock):
    def __init__(
        self, chunk: Chunk, document: _Document = _NO_DOCUMENT, columns: tuple[str, ...] = COLUMNS
    ) -> None:
        """`document` is the last one that began before the chunk."""
        self._columns = columns
        self.file, self._line, self._document = chunk.file, chunk.line, document
        content, self.data = chunk.text(), chunk.data
        self._content = Spans.of_lines(chunk.data)
        self.layout, fault = laid_out(self._content, columns)
        if fault != SOUND:
            raise chunk.error(fault, fault_in(content.split("\n", fault + 1)[fault], columns))
        written = comment_values(self._content, self.layout, [TEXT], False)
        self._written = Encoded(written)
        self.encoded = self._written if (written.starts < written.ends).all() else None

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        if self.encoded is not None:
            return self.encoded.texts
        both = zip(self._written.texts, self._tokens, strict=True)
        return [text or text_of(tokens) for text, tokens in both]

    def _between(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        return Encoded(Spans(self._content.data, starts, ends)).texts

    @cached_property
    def _tokens(self) -> list[str]:
        """In the usual ten columns."""
        tokens = self._between(self.layout.tokens, self.layout.gaps)
        if self._columns == COLUMNS:
            return tokens
        return [in_usual_columns(lines, self._columns) for lines in tokens]

    @cached_property
    def _each_comments(self) -> list[str]:
        return self._between(self.layout.starts, self.layout.tokens)

    @cached_property
    def sentences(self) -> list[ConlluSentence]:
        tokens = self._between(self.layout.tokens, self.layout.gaps)
        gaps = self._between(self.layout.gaps, self.layout.ends)
        return list(map(ConlluSentence, self._each_comments, tokens, gaps))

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
        if name == DIALOGUE and (self._document.name or mentions_newdoc(self._content.data)):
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

    @property
    def is_timed(self) -> bool:
        return f"# {START} =".encode() in self.data[: self.layout.tokens[:1].sum()]

    def _documents(self) -> Iterator[str]:
        """For each sentence, the name of its document."""
        document = self._document
        for comments in self._each_comments:
            document = _last_document(comments.encode(), self.file, document)
            yield document.name

    @property
    def head(self) -> str:
        return "" if self._columns == COLUMNS else f"# global.columns = {' '.join(self._columns)}\n"

    def written(self) -> list[str]:
        return [DECLARATION.sub("", s.comments) + s.tokens + _line_end(s) for s in self.sentences]

    def records(self) -> Iterator[tuple[int, Record]]:
        for line, comments, tokens, text, document in zip(
            self._lines,
            self._each_comments,
            self._tokens,
            self.texts,
            self._documents(),
            strict=True,
        ):
            record = dict(_COMMENT.findall(DECLARATION.sub("", comments)))
            if "id" not in record:
                record = {"id" if name == SENTENCE_ID else name: v for name, v in record.items()}
            if document and not find_field(record, [DIALOGUE]):
                record[DIALOGUE] = document
            record[TEXT] = text
            if tokens:
                record[TOKENS] = tokens.replace("\r\n", "\n")
            yield line, record


def _last_document(lines: bytes, file: str, earlier: _Document) -> _Document:
    """The document in which these lines end. One without an id is named by its number."""
    if not (ids := _NEW_DOCUMENT.findall(b"\n" + lines)):
        return earlier
    name, number = ids[-1].decode(errors="replace").strip(), earlier.number + len(ids)
    return _Document(name or f"{stem_of(file)}-{number}", number)


def in_their_documents(sentences: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Sentences as written, each given with its dialogue, which begins anew where it must."""
    current = ""
    for written, dialogue in sentences:
        comments = "\n" + written
        if _NEW_DOCUMENT.search(comments.encode()):
            current = dialogue
        elif dialogue != current and not _comment(f"(?i:{DIALOGUE})").search(comments):
            end = "\r\n" if written.endswith("\r\n") else "\n"
            written, current = (
                f"# newdoc{f' id = {dialogue}' * bool(dialogue)}{end}{written}",
                dialogue,
            )
        yield written


def _first_named(one: str, other: str) -> str:
    return one or other


def _line_end(sentence: ConlluSentence) -> str:
    lines = sentence.comments or sentence.tokens
    return "\r\n" if lines[lines.index("\n") - 1] == "\r" else "\n"


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    document = _NO_DOCUMENT
    for chunk in source.chunks(after_last_blank_line):
        if chunk.line == 1 and (declared := DECLARATION.match(chunk.data[:4096].decode("latin-1"))):
            source.columns[:] = declared[1].split()
        yield partial(ConlluBlock, chunk, document, tuple(source.columns) or COLUMNS)
        if mentions_newdoc(np.frombuffer(chunk.data, np.uint8)):
            document = _last_document(chunk.data, chunk.file, document)


class ConlluWriter(Writer):
    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if not isinstance(block, ConlluBlock):
            return super().render(block, predictions, more)
        bare = not more and predictions.explanations is None and predictions.antecedents is None
        if bare and len(predictions) and TANGLED not in block.layout.labels:
            return spliced(block.data, block.layout, predictions)
        parts, columns = [block.lead], {**answer_columns(predictions), **more}
        columns[SCORE] = [score or None for score in score_texts(predictions)]
        for sentence, *values in zip(block.sentences, *columns.values(), strict=True):
            (comments, tokens, gap), end = sentence, _line_end(sentence)
            answers = dict(zip(columns, values, strict=True))
            if ANTECEDENT in comments or any(map(comments.__contains__, columns)):
                comments, answers = _relabelled(comments, answers)
            for name, value in answers.items():
                if value is not None:
                    comments += f"# {name} = {one_line(as_text(value))}{end}"
            parts += comments, tokens, gap or end
        return "".join(parts).encode()

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        return "".join(map(_sentence_of, entries)).encode()


def _relabelled(comments: str, answers: Record) -> tuple[str, Record]:
    """The comments that stay, each as it was written, and the fields to put after them."""
    old = dict(_COMMENT.findall(comments))
    new, comments = relabel(old, answers), "\n" + comments
    for name, kept in KEPT_AS.items():
        if kept in new and kept not in old:
            comments = _comment(f"({name})").sub(partial(_renamed, kept), comments)
            old[kept] = new[kept]
    added = {name: new[name] for name in KEPT if new.get(name) != old.get(name)} | answers
    return _comment("|".join([*added, *REMARKS, ANTECEDENT])).sub("", comments)[1:], added


def _renamed(name: str, comment: re.Match[str]) -> str:
    return comment[0].replace(comment[1], name, 1)


def _sentence_of(entry: Entry) -> str:
    """A record from another format. Without token lines of its own, it is split at spaces."""
    file, _, text, record = entry
    check_writable("CoNLL-U", text)
    if one_line(text) != text:
        warn(f"{file}: CoNLL-U cannot hold a line break in a text, so each becomes a space")
    if record.get(TEXT) not in (text, None):  # the text is from another field
        record[f"sentence_{TEXT}"] = record[TEXT]
    tokens = as_text(record.pop(TOKENS, None))
    if not WELL_FORMED.fullmatch(tokens):
        record |= {TOKENS: tokens} if tokens else {}
        tokens = split_at_spaces(text)
    comments = "".join(
        f"# {SENTENCE_ID if name == 'id' else one_line(name)} = {one_line(as_text(value))}\n"
        for name, value in {**record, TEXT: text}.items()
        if value is not None
    )
    return f"{comments}{tokens}\n"
