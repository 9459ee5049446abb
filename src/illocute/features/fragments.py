"""Dragone and Lison's features of a fragment and its antecedent, rebuilt from their description.

The first nine are those of Fernández, Ginzburg and Lappin. Where the paper reads a phrase-structure
tree, these read a dependency parse, with spaCy's relations or those of Universal Dependencies.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import msgspec

from illocute.data.utterances import Utterance
from illocute.errors import needs_extra
from illocute.features.trees import DEPREL, FORM, HEAD, ID, UPOS

with needs_extra("parse", "Comparing a fragment with its antecedent"):
    from Bio.Align import PairwiseAligner
    from rapidfuzz.distance import LCSseq

MOST = 3
"""The baseline's counts stop here."""
_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM"}
_PHRASES = {"NOUN": "NP", "PROPN": "NP", "PRON": "NP", "NUM": "NP", "DET": "NP", "ADP": "PP"}
_PHRASES |= {"ADJ": "ADJP", "ADV": "ADVP", "VERB": "VP", "AUX": "VP", "INTJ": "INTJ"}
_ALIGNER = PairwiseAligner(mode="local", match_score=2, mismatch_score=-1, gap_score=-1)

Features = dict[str, str | float]


class Cues(msgspec.Struct, frozen=True):
    """The words of a language that the features look for."""

    wh: frozenset[str]
    yes: frozenset[str]
    no: frozenset[str]
    acknowledging: frozenset[str]
    modal: frozenset[str]
    factual: frozenset[str]
    negation: frozenset[str]
    pause: frozenset[str]


class _Word(NamedTuple):
    form: str
    tag: str
    head: int
    """The index of its head, or -1."""
    relation: str


class _Parsed:
    def __init__(self, utterance: Utterance) -> None:
        cells = (line.split("\t") for line in utterance.tokens.splitlines())
        self.tokens = [
            _Word(c[FORM].lower(), c[UPOS], int(c[HEAD]) - 1, c[DEPREL].lower())
            for c in cells
            if c[ID].isdecimal()
        ]
        self.words = [token for token in self.tokens if token.tag != "PUNCT"]
        self.forms, self.tags = [w.form for w in self.words], [w.tag for w in self.words]
        self.content = [word.form for word in self.words if word.tag in _CONTENT]
        last = utterance.text.rstrip()[-1:]
        self.mark = last if last in (".", "?", "!") else "none"

    def has(self, cues: frozenset[str]) -> bool:
        return not cues.isdisjoint(self.forms)

    def clause(self, cues: Cues) -> str:
        """The Penn Treebank's tag for the first clause that has a subject."""
        at = next((i for i, t in enumerate(self.tokens) if "subj" in t.relation), None)
        if at is None:
            return "FRAG"
        verb, before = self.tokens[at].head, self.tokens[:at]
        inverted = verb < at or any(t.head == verb and t.tag == "AUX" for t in before)
        if any(t.form in cues.wh for t in self.tokens[: at + 1]):
            return "SBARQ" if inverted or self.mark == "?" else "SBAR"
        if inverted:
            return "SQ" if self.mark == "?" else "SINV"
        return "SBAR" if any(t.relation == "mark" for t in before) else "S"

    def first_phrase(self) -> str:
        """The kind of the smallest phrase that holds the first word."""
        if not self.words:
            return "none"
        word = self.words[0]
        if word.relation in ("det", "amod", "compound", "nummod", "poss"):
            word = self.tokens[word.head]
        return _PHRASES.get(word.tag, "other")


def baseline(fragment: Utterance, antecedent: Utterance, cues: Cues) -> Features:
    """The 9 features. Both utterances need their CoNLL-U token lines."""
    own, other = _Parsed(fragment), _Parsed(antecedent)
    polar = {"yes": cues.yes, "no": cues.no, "ack": cues.acknowledging}
    first = own.tags[0] if own.tags else ""
    lexical = {
        "modal": own.has(cues.modal),
        "factual": own.has(cues.factual),
        "modifier": first in ("ADP", "ADV"),
        "conjunction": first == "CCONJ",
    }
    parallel = SequenceMatcher(None, own.tags, other.tags, False).find_longest_match().size
    return {
        "question": own.mark == "?",
        "wh": own.has(cues.wh),
        "polarity": next((name for name, words in polar.items() if own.has(words)), "none"),
        "lexical": next((name for name, found in lexical.items() if found), "none"),
        "antecedent_question": other.mark == "?",
        "antecedent_wh": other.has(cues.wh),
        "antecedent_finished": other.mark != "none",
        "repeated": min(len(set(own.content) & set(other.forms)), MOST),
        "parallel": min(parallel, MOST),
    }


def extended(fragment: Utterance, antecedent: Utterance, cues: Cues) -> Features:
    """All 32: the baseline, then POS, phrase, dependency, turn-taking and similarity features."""
    own, other = _Parsed(fragment), _Parsed(antecedent)
    clause, padded = other.clause(cues), [*own.tags, *["none"] * 4]
    embedded = ("ccomp", "xcomp", "advcl", "pcomp")
    speakers = fragment.speaker, antecedent.speaker
    return baseline(fragment, antecedent, cues) | {
        **{f"tag_{place + 1}": padded[place] for place in range(4)},
        "final_mark": own.mark,
        "pause": own.has(cues.pause),
        "unclear": "X" in own.tags or any(form.endswith("-") for form in own.forms),
        **{f"antecedent_{tag}": clause == tag for tag in ("SQ", "SBARQ", "SINV")},
        "first_clause": own.clause(cues),
        "first_phrase": own.first_phrase(),
        "last_word": own.tags[-1] if own.tags else "none",
        "no_and_phrase": own.has(cues.no) and not cues.no.issuperset(own.content),
        "antecedent_negation": any(
            word.relation == "neg" or word.form in cues.negation for word in other.words
        ),
        "antecedent_embedded_wh": any(
            w.form in cues.wh and other.tokens[w.head].relation in embedded for w in other.words
        ),
        "same_speaker": str(speakers[0] == speakers[1]) if all(speakers) else "unknown",
        "repeated_last": len(set(own.forms) & set(other.forms[-MOST:])),
        "length": len(own.words),
        "content_length": len(own.content),
        "local_alignment": _local_alignment(own.forms, other.forms),
        "common_words": LCSseq.similarity(own.forms, other.forms),
        "common_tags": LCSseq.similarity(own.tags, other.tags),
    }


def _local_alignment(first: Sequence[str], second: Sequence[str]) -> float:
    """Smith and Waterman's score, by characters."""
    return _ALIGNER.score(" ".join(first), " ".join(second)) if first and second else 0.0
