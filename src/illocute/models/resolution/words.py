"""Parsed words that know their form in the other speaker's mouth, and phrases of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from illocute.errors import needs_extra
from illocute.models.resolution import PARSER
from illocute.models.rule_based.parser import Parser

with needs_extra("parse", "Resolving fragments"):
    import lemminflect


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


LONGEST_TURN = 2000
"""Characters."""

WH = word_set("who whom whose what which when where why how")
BE = word_set("am is are was were")
DO = word_set("do does did")
AUXILIARIES = BE | DO | word_set("have has had can could will would shall should may might must")
SUBJECTS = word_set("nsubj nsubjpass expl csubj")
TIMES = word_set(
    "monday tuesday wednesday thursday friday saturday sunday january february march april may "
    "june july august september october november december"
)
_COLOURS = word_set("black white grey gray red green blue yellow brown pink purple")
_INTRANSITIVE = word_set("go come move fail leave arrive die pass stop start happen change win")
KIN = word_set("mum mom dad mummy daddy grandma grandad grandpa gran nan")
_HESITATION = re.compile(r"[,\s]*(?<![\w-])(?:u+[hm]+|e+r+m*)(?![\w'-]),?", re.IGNORECASE)
_OTHER = {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_OTHER |= {theirs: mine for mine, theirs in _OTHER.items()}
_WE = {"we": "you", "us": "you", "our": "your", "ours": "yours", "ourselves": "yourselves"}
_IN_FULL = {"m": "am", "re": "are", "ve": "have", "ll": "will"}
_BE_FOR = {"i": {"are": "am", "is": "am", "were": "was"}, "you": {"am": "are", "was": "were"}}


class Unsure(Exception):
    """The dialogue does not settle what the fragment means."""


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    other: str | None = ""
    """What the other speaker would say, if that differs. None if it cannot be known."""
    tag: str = ""
    dep: str = ""
    lemma: str = ""
    glued: bool = False
    """Whether no space comes before it."""
    token: Any = None
    answers: str = ""
    """In the answer to a question: `when`, `where`, `why` or `how`, or else `what`."""

    @property
    def low(self) -> str:
        return self.text.lower()

    @property
    def nominal(self) -> bool:
        return self.tag.startswith("NN") or self.tag in ("PRP", "CD", "DT", "EX")

    @property
    def as_verb(self) -> str:
        """Its base form, if it can be a verb."""
        return next(iter(lemminflect.getAllLemmas(self.low, "VERB").get("VERB", ())), "")

    def said(self, text: str) -> "Word":
        return replace(self, text=text, other="")

    def swapped(self) -> "Word":
        if self.other is None:
            raise Unsure
        return replace(self, text=self.other, other=self.text) if self.other else self

    def inflected(self, tag: str) -> "Word":
        forms = lemminflect.getInflection(self.lemma.lower(), tag)
        return self.said(forms[0]) if forms else self

    def joins(self, verb: "Word") -> bool:
        """Whether it is the second verb in "sit and wait"."""
        return (self.dep, self.tag) == ("conj", "VB") and self.token.head == verb.token

    def under(self, head: "Word") -> bool:
        """Whether it is this word, or depends on it."""
        if self.token is None or head.token is None or self.token.doc is not head.token.doc:
            return self is head
        return bool(head.token.left_edge.i <= self.token.i <= head.token.right_edge.i)


Words = list[Word]


@cache
def parser() -> Parser:
    return Parser(PARSER, other="")


@lru_cache(256)
def parsed(text: str, mark: str) -> tuple[Word, ...]:
    """The words of one sentence. The parser does better with a capital and a final `mark`."""
    cased = re.sub(r"\bi\b", "I", text[:1].upper() + text[1:])
    words = [_word(token, mark == "?") for token in parser().document(cased + mark)[:-1]]
    if words and words[0].text != "I" and (text[0].islower() or not _is_name(words)):
        words[0] = replace(words[0], text=words[0].low)
    if len(words) == 1 and words[0].token.like_num:
        words[0] = replace(words[0], tag="CD")
    return tuple(words)


def fluent(text: str) -> str:
    """Without hesitations, notes in brackets and words that are said twice."""
    if len(text) > LONGEST_TURN:
        raise Unsure
    text = _HESITATION.sub("", re.sub(r"\[.*?\]|<.*?>", "", text.replace("’", "'")))
    return " ".join(
        re.sub(r"(?i)\b((?:[a-z']+ ){0,2}[a-z']+)(?:,? \1\b(?!'))+", r"\1", text).split()
    )


def _is_name(words: Words) -> bool:
    """A capital at the start says little, and the parser takes most lone nouns for names."""
    first = words[0]
    if first.text[1:] != first.low[1:] or first.low in TIMES - {"may"}:
        return True
    if first.token.like_num:
        return False
    if first.low in KIN or (first.tag.startswith("NNP") and len(words) > 1):
        return True
    known = lemminflect.getAllLemmas(first.low)
    nation = first.tag in ("JJ", "NNP") and re.search("(ian|ese|ish|ch|an)$", first.low)
    return first.tag.startswith(("NN", "JJ")) and (not known or bool(nation and "ADJ" in known))


def _word(token: Any, asked: bool) -> Word:
    text, glued = token.text, token.i > 0 and not token.nbor(-1).whitespace_
    if (token.tag_ == "MD" or token.pos_ == "AUX" or token.tag_.startswith("VB")) and (
        text.lower() in ("ca", "wo", "sha", "m", "re", "ve", "ll", "s", "d") or text[0] == "'"
    ):
        text, glued = _in_full(token), False
    elif token.norm_ == "not":
        text, glued = "not", False
    other = _other(token, text.lower(), asked)
    tag = "JJ" if text.lower() in _COLOURS and token.dep_ != "compound" else token.tag_
    return Word(text, other, tag, token.dep_, token.lemma_.lower(), glued, token)


def _in_full(clitic: Any) -> str:
    perfect = (
        clitic.dep_.startswith("aux")
        and clitic.head.tag_ in ("VBN", "VBD")
        and (
            clitic.dep_ == "aux"
            or clitic.head.lemma_ in _INTRANSITIVE
            or any(word.dep_ == "dobj" for word in clitic.head.rights)
        )
    )
    perfect |= any(word.lower_ in ("been", "got") for word in clitic.doc[clitic.i : clitic.i + 3])
    forms = {"s": ("is", "has"), "d": ("would", "had")}.get(clitic.lower_.lstrip("'"))
    return forms[perfect] if forms else _IN_FULL.get(clitic.lower_.lstrip("'"), clitic.norm_)


def _other(token: Any, low: str, asked: bool) -> str | None:
    if low == "you":
        if re.match(r"(?i)you (all(?! right)|both|guys)\b", token.doc[token.i :].text):
            return None
        verbs = [token.head, *(x for x in token.head.children if x.dep_.startswith("aux"))]
        finite = any(verb.tag_ in ("VBP", "VBD", "VBZ", "MD") for verb in verbs)
        return "I" if token.dep_ in SUBJECTS and finite else "me"
    if low in _WE and not asked and token.tag_.startswith("PRP"):
        # A report of the past is news to the hearer, who has no part in it; a plan includes them.
        tags = {word.tag_ for word in token.doc}
        return _WE[low] if "VBD" in tags else "" if "MD" in tags else None
    if low in BE:
        verb = token.head if token.dep_.startswith("aux") else token
        subject = next((x.lower_ for x in verb.children if x.dep_ in SUBJECTS), "")
        return be_for({"i": "you", "you": "i"}.get(subject, ""), low)
    return _OTHER.get(low, "")


def be_for(subject: str, form: str) -> str:
    return _BE_FOR.get(subject, {}).get(form, form)


def plain(text: str) -> Words:
    """Words that grammar calls for."""
    return [Word(word, glued=word == ",") for word in text.split()]


def phrase(words: Words, head: Word) -> Words:
    return [word for word in words if word.under(head)]


def head_of(words: Words) -> Word:
    return max(words, key=lambda word: len(phrase(words, word)))


def replaced(words: Words, old: Words, new: Iterable[Word] = ()) -> Words:
    at = words.index(old[0])
    return [*words[:at], *new, *(word for word in words[at:] if word not in old)]


def trimmed(words: Words) -> Words:
    """Without commas and dashes at its ends."""
    kept = [at for at, word in enumerate(words) if word.tag not in (",", ":", ".", "HYPH", "NFP")]
    return words[kept[0] : kept[-1] + 1] if kept else []


def lows(words: Iterable[Word]) -> str:
    return " ".join(word.low for word in words)


def written(words: Words, mark: str) -> str:
    text = "".join(" " * (not word.glued) + word.text for word in trimmed(words)).strip()
    return text[:1].upper() + text[1:].replace("can not", "cannot") + mark
