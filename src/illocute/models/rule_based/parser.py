"""Parsing raw text into CoNLL-U token lines, with spaCy."""

from typing import Any

from illocute._util.progress import progress
from illocute.data.normalisation import tidy
from illocute.errors import IllocuteError, first_line, needs_extra

with needs_extra("parse", "Parsing raw text"):
    import spacy


class Parser:
    def __init__(self, name: str, other: str = ", or name another with --parser") -> None:
        """`name` is an installed spaCy pipeline, or its folder. `other` is advice if it is not."""
        try:
            self._pipeline = spacy.load(name, exclude=["ner", "senter"])
        except (OSError, ValueError, AttributeError, ImportError) as error:
            raise IllocuteError(
                f"{name}: cannot load this spaCy model to parse raw text; install it with "
                f"'python -m spacy download {name}'{other} "
                f"({first_line(error)})"
            ) from error
        if not self._pipeline.has_pipe("parser"):
            raise IllocuteError(f"{name}: this spaCy model has no dependency parser")

    def parse(self, texts: list[str]) -> list[str]:
        parses = []
        with progress("parsing", "texts", len(texts)) as advance:
            for document in self._pipeline.pipe(map(self._as_one_sentence, texts), batch_size=64):
                parses.append(_token_lines(document))
                advance(1)
        return parses

    def document(self, text: str) -> Any:
        """One sentence, as spaCy's own object."""
        return self._pipeline(self._as_one_sentence(text))

    def _as_one_sentence(self, text: str) -> Any:
        document = self._pipeline.make_doc(tidy(text).encode("utf-8", "ignore").decode())
        for token in document:
            token.is_sent_start = token.i == 0
        return document


def _token_lines(document: Any) -> str:
    lines, root = [], 0
    for token in document:
        head = token.head.i + 1
        if token.head.i == token.i:  # should there be more roots, they hang from the first
            head, root = root, root or head
        # spaCy's English calls the adverb in "Where is it?" a conjunction.
        tag = "ADV" if (token.pos_, token.dep_) == ("SCONJ", "advmod") else token.pos_
        cells = (token.i + 1, token.text, token.lemma_, tag, "", token.morph, head, token.dep_)
        lines.append("\t".join(str(cell) or "_" for cell in cells) + "\t_\t_\n")
    return "".join(lines)
