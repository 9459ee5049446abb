"""The text of an XML element: from its tokens if it has them, and without what nobody said."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from illocute.formats.corpus_xml.sentences import spelt_out

TOKENS = ("w", "token", "tok", "word", "c", "pc", "punct")
UNSAID = {"note", "desc", "vocal", "kinesic", "incident", "gap", "fw", "linkGrp", "spanGrp", "fs"}
"""TEI's elements for comments, events and annotations."""
SUPERSEDED = {"sic", "orig", "abbr"}
"""In a `<choice>`, these give way to the editor's form."""
APART = {"seg", "p", "l", "lb", "pb", "pause", *UNSAID}
"""No word runs on across their edges."""
_TEI = re.compile(rb"<(?:pc|seg|note|desc|choice)[\s>]")
_ANY_TOKEN = tuple("{*}" + name for name in TOKENS)


def reader_for(data: bytes, sentence: Any) -> Callable[[Any], str]:
    """What finds the text of this sentence, and of the others that were parsed from the data."""
    tails = b"_tail" in data
    if tails or b" c5=" in data:
        return partial(_of_tokens, tails=tails)
    is_tei = sentence.tag.startswith("{") or b" join=" in data or _TEI.search(data)
    return _of_tei if is_tei else partial(_of_tokens, tails=False)


def _of_tokens(sentence: Any, tails: bool) -> str:
    """Quick, for Språkbanken and the BNC, where a sentence is tokens alone or has none."""
    tokens = list(sentence.iter(*_ANY_TOKEN))
    words = [token.text or "" for token in tokens]
    if tokens and tokens[0].get("c5") is not None:  # the BNC of 1994 has spaces inside its tokens
        return " ".join("".join(words).split())
    if not tokens or "".join([sentence.text or "", *(t.tail or "" for t in tokens)]).strip():
        return _of_tei(sentence)
    if tails and any(spaces := [token.get("_tail") for token in tokens]):
        return "".join([w + " " if s else w for w, s in zip(words, spaces, strict=True)]).rstrip()
    return spelt_out(filter(None, map(str.strip, words)))


def _of_tei(sentence: Any) -> str:
    """Tokens are spaced as their `join` says or, with none, as in writing."""
    pieces = list(_pieces(sentence))
    if all(join is None for _, join in pieces):
        return " ".join("".join(text for text, _ in pieces).split())
    words = [(" ".join(text.split()), join) for text, join in pieces if text.strip()]
    if not any(join for _, join in words):
        return spelt_out(word for word, _ in words)
    text, joined = [], True
    for word, join in words:
        text.append(word if joined or join in ("left", "both") else f" {word}")
        joined = join in ("right", "both")
    return "".join(text)


def _pieces(element: Any) -> Iterator[tuple[str, str | None]]:
    """Each token with its `join`, and the text between tokens with None."""
    yield element.text or "", None
    chooses = _name(element) == "choice" and len(element) > 1
    for child in element:
        name = _name(child)
        gap = " " if name in APART and child.get("break") != "no" else ""
        yield gap, None
        if name in TOKENS:
            parts = [text for text, _ in _pieces(child)]
            own = parts[0].strip() if child.find("{*}w") is not None else ""  # "del", over "de el"
            yield own or "".join(parts), child.get("join", "")
        elif name and name not in UNSAID and not (chooses and name in SUPERSEDED):
            yield from _pieces(child)
        yield gap + (child.tail or ""), None


def _name(element: Any) -> str:
    """Empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
