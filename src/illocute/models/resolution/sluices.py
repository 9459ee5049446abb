"""Sluices: a bare wh-phrase, and the clause that it asks about."""

import re
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from illocute.models.resolution.answers import DAYS, KINDS, TIME_NOUNS, circumstance, is_adjunct
from illocute.models.resolution.clause import Clause
from illocute.models.resolution.words import (
    BE,
    TIMES,
    WH,
    Unsure,
    Word,
    Words,
    lows,
    parsed,
    phrase,
    plain,
    replaced,
    trimmed,
    word_set,
    written,
)

SHORT = 8
"""Words in a clause."""

_AROUND = re.compile(r"(?i)^(?:(?:and|but|like|such as|really),? )+|,? (?:then|again|though)$")
_SAME = {
    "how come": "why",
    "why not": "why",
    "why so": "why",
    "how so": "how",
    "whereabouts": "where",
}
_PREPOSITIONS = word_set("with to from for about by in on at of against since until till after")
_DEGREES = word_set("long often far soon fast quickly well badly early late recently many much")
_PROPERTIES = word_set("colour color size shape brand make")
_INDEFINITE = word_set("a an some any another several many other")
_PLACES = word_set("in at on to near into")
_GOALS = word_set("to into onto")
_TIME_WORDS = TIMES | TIME_NOUNS | DAYS | word_set("morning evening night ago years later")
_CONJUNCTIONS = dict.fromkeys(("when", "after", "before", "while"), "when") | {"because": "why"}
_ARGUMENTS = ("dobj", "attr", "pobj", "nsubj", "nsubjpass", "oprd", "dative")


def wh_phrase(text: str) -> Words:
    """Empty if the fragment is no wh-phrase."""
    text = _AROUND.sub("", text)
    text = _SAME.get(text.lower(), text)
    if not WH & set(text.lower().split()[:2]) or re.match(r"(?i)\w+ (?:about|if) .", text):
        return []
    words = list(parsed(text, "?")) if len(text.split()) <= 6 else []
    clausal = any(word.tag in ("VBD", "VBZ", "MD", "PRP") for word in words[1:])
    return words if words and words[0].low in WH | _PREPOSITIONS and not clausal else []


def sluice(clause: Clause, wh: Words) -> str:
    """The question in full. `clause` is a statement, or a question that got no usable answer."""
    if clause.mood == "wh" and not (is_adjunct(clause.wh) and clause.subject):
        raise Unsure
    clause, denied = _shortened(clause), clause.negative and clause.asked and wh[0].low != "why"
    clause = replace(clause, negative=clause.negative and not denied)
    if wh[0].low in ("why", "when", "where") and lows(wh[1:]) not in (
        "",
        "else",
        "exactly",
        *_PREPOSITIONS,
    ):
        raise Unsure
    if len(wh) > 1 and (wh[0].low in _PREPOSITIONS or wh[-1].low in _PREPOSITIONS):
        ahead = wh[0].low in _PREPOSITIONS
        return _of_preposition(clause, wh, wh[0 if ahead else -1], ahead)
    if is_adjunct(wh):
        return _of_circumstance(clause, wh)
    if clause.negative and not clause.asked:
        raise Unsure
    return _of_argument(clause, wh, denied)


def _of_preposition(clause: Clause, wh: Words, preposition: Word, ahead: bool) -> str:
    """Both "With whom?" and "Who with?" take the place of a phrase with the same preposition."""
    same = [w for w in clause.rest if w.low == preposition.low and w.dep in ("prep", "agent")]
    rest = replaced(clause.rest, phrase(clause.rest, same[-1])) if same else clause.rest
    if ahead:
        return replace(clause, rest=rest).question(wh)
    return replace(clause, rest=[*rest, preposition]).question(wh[:-1])


def _of_circumstance(clause: Clause, wh: Words) -> str:
    rest = [w for w in clause.rest if not re.fullmatch("ever|(some|any)(where|how|times?)", w.low)]
    if wh[0].low == "how" and len(wh) > 1 and wh[1].low not in ("else", "exactly"):
        graded = [word for word in rest if word.low == wh[1].low and word.dep != "amod"]
        if not graded and (
            clause.auxiliary in BE and lows(rest[:2]) in (f"a {wh[1].low}", f"an {wh[1].low}")
        ):
            return replace(clause, rest=[]).question([*wh, Word("a"), *rest[2:]])
        if not graded and wh[1].low not in _DEGREES:
            raise Unsure
        rest = replaced(rest, phrase(rest, graded[0])) if graded else rest
        return replace(clause, rest=rest).question(wh)
    kind = circumstance(wh)
    known = (kind, "when", "where", "why") if kind in ("when", "where") else (kind, "why")
    for role, said in _adjuncts(replace(clause, rest=rest)):
        within = said[0].low == "in" and said[-1].tag == "NNP" and not clause.asked
        if role == lows(wh) == "where" and within:
            wh, rest = [*wh, *said], replaced(rest, said)
        elif role == kind or (said[0].answers and role in known and said[0].low not in _GOALS):
            rest = replaced(rest, said)
    return replace(clause, rest=rest).question(wh)


def _adjuncts(clause: Clause) -> list[tuple[str, Words]]:
    """The phrases that say when, where, why or how, each with that word."""
    found = [
        (role, list(said)) for role, said in groupby(clause.rest, attrgetter("answers")) if role
    ]
    found = [(role, said) for role, said in found if role != "what"]
    own = [word for word in clause.rest if not word.answers]
    for head in own:
        free = not any(head in said for _, said in found)
        if free and head.dep in ("prep", "npadvmod", "advmod", "advcl"):
            said = phrase(own, head)
            found += [(role, said)] if (role := _role(head, said)) else []
    return found


def _role(head: Word, words: Words) -> str:
    """The question that an adjunct answers, if that is plain."""
    if head.dep == "advcl":
        return _CONJUNCTIONS.get(words[0].low, "")
    if head.low == "of" or head.token.head.pos_ not in ("VERB", "AUX", "NOUN"):
        return ""
    if any(word.low in _TIME_WORDS or re.fullmatch(r"\d{4}", word.low) for word in words[:5]):
        return "when"
    if head.token.head.pos_ == "NOUN":
        return ""
    if head.low in _PLACES and head.token.head.lemma_ not in ("talk", "believe", "speak", "look"):
        return "when" if words[-1].tag == "CD" else "where"
    return "how" * (head.low == "by" and len(words) == 2)


def _shortened(clause: Clause) -> Clause:
    """A question about a long clause does not repeat its dates and reasons."""
    for role, said in reversed(_adjuncts(clause)):
        if len(clause.words) > SHORT and role in ("when", "why"):
            clause = replace(clause, rest=trimmed(replaced(clause.rest, said)))
    return clause


def _of_argument(clause: Clause, wh: Words, denied: bool) -> str:
    head = _correlate(clause, wh, denied)
    if head is None:
        takes_object = clause.verb and not any(w.dep in ("dobj", "ccomp") for w in clause.rest)
        if lows(wh) == "how much" or (takes_object and (clause.asked or len(wh) > 1)):
            return clause.question(wh)
        raise Unsure
    part = clause.subject if head in clause.subject else clause.rest
    said = (
        [word for word in part if word.answers == head.answers]
        if head.answers
        else phrase(part, head)
    )
    if part is clause.rest and not head.answers:
        said = said[: said.index(head) + 1 + (lows(said[said.index(head) + 1 :][:1]) == "else")]
    wh = _completed(wh, head, said)
    if part is clause.subject:
        return written(
            clause.with_subject([replace(wh[0], tag=wh[-1].tag), *wh[1:]]).statement(), "?"
        )
    return replace(clause, rest=replaced(part, said)).question(wh)


def _correlate(clause: Clause, wh: Words, denied: bool) -> Word | None:
    """The head of the phrase that the sluice asks about."""
    person, bare = wh[0].low in ("who", "whom"), lows(wh) == "what"
    words = [*reversed(clause.rest), *clause.subject]
    nouns = [w for w in words if w.tag.startswith("NN") and w.dep in (*_ARGUMENTS, "ROOT")]
    nouns = [word for word in nouns if word.low not in TIMES | TIME_NOUNS]
    nouns.sort(key=lambda word: word.dep == "pobj")
    ending = "(one|body)" if person else "thing"
    named = {word.lemma for word in wh if word.tag.startswith("NN")}
    choices = (
        [word for word in words if re.fullmatch(f"(some|any|no){ending}", word.low)],
        [word for word in words if word.low in ("some", "any") and word.dep in _ARGUMENTS],
        [word for word in nouns if word.lemma in named],
        [word for word in words if word.answers == "what" and word.nominal and word.dep == "ROOT"],
        [word for word in words if wh[-1].low == "else" and word.dep == "dobj"],
        [word for word in nouns if _is_indefinite(word, clause) and (clause.asked or not bare)],
        [word for word in nouns if denied and word in clause.rest],
        [
            w
            for w in words
            if person and w.low in ("he", "she", "they", "him", "her", "them") and w.tag == "PRP"
        ],
        [
            word
            for word in nouns
            if word.tag[:3] != "NNP"
            and (wh[0].low in ("which", "whose") or wh[-1].low in KINDS | _PROPERTIES)
        ],
    )
    for found in filter(None, choices):
        if found[0].tag == "PRP" and len(found) > 1:
            raise Unsure
        return found[0]
    return None


def _is_indefinite(noun: Word, clause: Clause) -> bool:
    before = [w for w in phrase(clause.words, noun) if w.token.i < noun.token.i]
    if noun.tag.startswith("NNP") or any(w.tag in ("PRP$", "POS") for w in before):
        return False
    return all(word.low in _INDEFINITE for word in before if word.tag == "DT")


def _completed(wh: Words, head: Word, said: Words) -> Words:
    """The sluice "Which one?" after "a book" is "which book"."""
    if "else" in lows(said).split() and len(wh) == 1:
        return [*wh, Word("else")]
    if not head.tag.startswith("NN") or re.fullmatch("(some|any|no)(one|body|thing)", head.low):
        return wh
    modifiers = said[: said.index(head)]
    noun = [
        w for w in modifiers if w.dep in ("compound", "amod") and w.low not in ("many", "several")
    ]
    noun, asked = [*plain("other" * (lows(said[:1]) == "another")), *noun], lows(wh)
    if asked == "how many":
        return [*wh, *noun, replace(head.inflected("NNS"), tag="NNS")]
    if wh[-1].low in KINDS:
        return [*wh, *plain("of"), *noun, head]
    if asked in ("which one", "which ones"):
        return [wh[0], *noun, head]
    if head.lemma in asked.split() or (asked == "how much" and head.tag != "NN"):
        return wh
    if asked in ("what", "which", "whose", "how much") or wh[-1].low in _PROPERTIES:
        return [*wh, *noun, head] if not head.tag.startswith("NNP") else wh
    return wh
