"""Answers: the clause of a question, with its polarity settled or its gap filled."""

import re
from dataclasses import replace

from illocute.models.resolution.clause import Clause
from illocute.models.resolution.words import (
    BE,
    TIMES,
    WH,
    Unsure,
    Word,
    Words,
    head_of,
    lows,
    phrase,
    plain,
    replaced,
    word_set,
)

KINDS = word_set("kind type sort kinds types sorts")
TIME_NOUNS = word_set("time day date year month week century")
_SOME = {f"any{end}": f"some{end}" for end in ("", "one", "body", "thing", "where")}
_ANY = {some: any_ for any_, some in _SOME.items()} | {"already": "yet"}
_NO = {"one": "nobody", "body": "nobody", "thing": "nothing"}
_NEGATIVE = word_set("never no nobody nothing none nowhere neither hardly")
_MOTION = word_set("go move travel fly drive return send")
_REASONS = word_set("because to for so since due")
DAYS = word_set("today tomorrow yesterday tonight")
_MONTHS = frozenset(name for name in TIMES if not name.endswith("day"))


def with_polarity(clause: Clause, holds: bool) -> Clause:
    """What a yes or a no says."""
    words = {word.low for word in clause.words}
    if clause.mood not in ("polar", "statement") or words & (
        _NEGATIVE | WH & {lows(clause.rest[:1])}
    ):
        raise Unsure
    if _alternatives(clause) and holds:
        raise Unsure
    if clause.negative and clause.mood == "statement" and (holds or not clause.asked):
        raise Unsure
    if clause.auxiliary == "shall":  # the answer is a wish, not a forecast
        raise Unsure
    if holds and clause.verb and clause.verb.lemma == "mind":  # "sure" then means no
        raise Unsure
    subject, negative = clause.subject, not holds
    if not holds and (found := re.fullmatch("(?:any|some)(one|body|thing)", subject[0].low)):
        subject, negative = [subject[0].said(_NO[found[1]]), *subject[1:]], False
    elif not holds and re.fullmatch("any|some|every(one|body|thing)?|all|both", subject[0].low):
        raise Unsure
    if negative and clause.auxiliary in ("has", "have") and lows(clause.rest[:1]) == "ever":
        rest = [clause.rest[0].said("never"), *clause.rest[1:]]
        return replace(clause, mood="statement", rest=rest, negative=False)
    forms, dropped = (_SOME, ("ever", "yet")) if holds else (_ANY, ())
    subject, rest = (
        [w.said(forms[w.low]) if w.low in forms else w for w in part if w.low not in dropped]
        for part in (subject, clause.rest)
    )
    return replace(clause, mood="statement", subject=subject, rest=rest, negative=negative)


def filled(question: Clause, answer: Words) -> Clause:
    """The question's clause, with the answer where the question left a gap or gave a choice."""
    answer = _marked(answer, "what")
    if answer[0].low in ("not", "maybe", "probably", "perhaps"):
        raise Unsure
    told = replace(question, mood="statement", wh=[])
    if question.mood != "wh":
        return _chosen(told, answer) if _alternatives(told) else specified(question, answer)
    if is_adjunct(question.wh):
        return _with_adjunct(told, question.wh, answer)
    answer = _with_noun(question, answer)
    if not question.subject:
        if not head_of(answer).nominal or answer[0].tag == "VBD":
            raise Unsure
        return told.with_subject(answer)
    rest, at = question.rest, _gap(question)
    before = rest[at - 1] if at else Word("")
    first = answer[0]
    if before.lemma == "do" and lows(question.wh) == "what":
        first, *more = answer[first.low == "to" and len(answer) > 1 :]
        if not first.as_verb or first.tag in ("NNS", "IN", "JJ"):
            raise Unsure
        verb = replace(first, lemma=first.as_verb, tag=before.tag, answers="").inflected(before.tag)
        return replace(told, rest=replaced(rest, [before], [verb, *_marked(more, "")]))
    if _is_preposition(first) and _is_preposition(before):
        return replace(told, rest=replaced(rest, [before], answer))
    if (
        before.lemma == "think"
        or first.tag in ("VB", "VBD", "VBZ")
        or (question.verb and first.tag == "IN")
    ):
        raise Unsure
    return replace(told, rest=[*rest[:at], *answer, *rest[at:]])


def is_adjunct(wh: Words) -> bool:
    """Whether a wh-phrase asks for a circumstance, and not for a subject or an object."""
    if wh[0].low == "how":
        return lows(wh[1:2]) not in ("many", "much") or wh[-1].low == "times"
    return wh[0].low not in WH - {"when", "where", "why"} or wh[-1].low in TIME_NOUNS


def circumstance(wh: Words) -> str:
    """Which of the four an adjunct asks for; with a preposition of its own, it is `what`."""
    return "when" if wh[-1].low in TIME_NOUNS else wh[0].low if wh[0].low in WH else "what"


def specified(question: Clause, answer: Words) -> Clause:
    """With the answer in place of the "anyone" or "any milk" that a yes-no question asked about."""
    open_ = [word for word in question.words if word.low in (*_SOME, *_SOME.values())]
    if (
        len(open_) != 1
        or not question.asked
        or not head_of(answer).nominal
        or "where" in open_[0].low
    ):
        raise Unsure
    part = question.subject if open_[0] in question.subject else question.rest
    head = next(
        (w for w in part if open_[0].dep == "det" and w.token == open_[0].token.head), open_[0]
    )
    if question.negative or head.lemma in ("preference", "idea"):
        raise Unsure
    old, told = phrase(part, head), replace(question, mood="statement")
    words = replaced(part, old, _marked(answer, "what"))
    return told.with_subject(words) if part is question.subject else replace(told, rest=words)


def _marked(answer: Words, asked_for: str) -> Words:
    return [replace(word, answers=asked_for) for word in answer]


def _is_preposition(word: Word) -> bool:
    return word.tag in ("IN", "TO", "RP") and word.dep not in ("quantmod", "advmod")


def _with_adjunct(clause: Clause, wh: Words, answer: Words) -> Clause:
    first, rest, verb = answer[0], clause.rest, clause.verb
    bare = not _is_preposition(first) and head_of(answer).nominal and first.low != "because"
    stranded = bool(rest) and _is_preposition(rest[-1]) and rest[-1].dep != "prt"
    if not clause.subject:
        raise Unsure
    if stranded:
        rest = rest if bare else rest[:-1]
    elif wh[0].low not in WH:
        answer = [wh[0], *answer] if bare else answer
    elif wh[0].low == "when" or wh[-1].low in TIME_NOUNS:
        said_of_it = lows(clause.subject) == "it" and not verb and wh[0].low != "when"
        answer = [*plain(_time_preposition(answer) * (not said_of_it)), *answer]
    elif wh[0].low == "where" and bare and first.low not in ("home", "upstairs", "downstairs"):
        moves = any(word.lemma in _MOTION for word in rest[-1:])
        if not moves and not first.tag.startswith("NNP"):
            raise Unsure
        answer = [Word("to" if moves else "in"), *answer]
    elif (wh[0].low == "why" and first.low not in _REASONS) or (
        lows(wh) == "how" and verb and (bare or first.tag in ("VBD", "VBG"))
    ):
        raise Unsure
    answer = _marked(answer, circumstance(wh))
    is_predicate = not verb and not stranded and wh[0].low in ("where", "how")
    return replace(clause, rest=[*answer, *rest] if is_predicate else [*rest, *answer])


def _time_preposition(answer: Words) -> str:
    first, words = answer[0], lows(answer).split()
    if first.low in _MONTHS:
        return "on" if re.search(r"\b\d\d?(?!\d)", lows(answer)) else "in"
    if first.low in TIMES:
        return "on"
    if re.fullmatch(r"\d{4}", first.low):
        return "in"
    clock = first.tag == "CD" or first.low in ("noon", "midnight", "half", "quarter")
    return "at" * (clock and not {"ago", "later", "before", "after"} & set(words))


def _with_noun(question: Clause, answer: Words) -> Words:
    """The answer "three" after "how many children" is "three children"."""
    wh, last = question.wh, answer[-1]
    if lows(wh) == "who" and len(answer) == 1 and last.tag == "NNP" and last.low != "me":
        return [replace(last, text=last.token.text)]
    if lows(wh[:2]) == "how many" and last.tag == "CD" and len(wh) > 2:
        one = last.low in ("one", "1") and len(answer) == 1
        return [*answer, *(w.inflected("NN") if one and w.tag == "NNS" else w for w in wh[2:])]
    if len(wh) > 3 and wh[1].low in KINDS and last.tag == "JJ" and answer[0].tag != "DT":
        return [*answer, *wh[3:]]
    if last.tag == "JJ" and answer[0].tag != "DT" and question.verb and len(wh) > 1:
        raise Unsure
    return answer


def _gap(question: Clause) -> int:
    """Where the object that is asked for would stand."""
    rest = question.rest
    for at, word in enumerate(rest):
        objects = (
            [x for x in word.token.rights if x.dep_ != "prep" and x.lower_ not in DAYS]
            if word.token
            else [word]
        )
        if word.dep in ("prep", "agent", "dative") and _is_preposition(word) and not objects:
            return at + 1
    verb = question.verb
    if verb is None:
        return 0 if question.auxiliary in BE else len(rest)
    for word in rest[rest.index(verb) + 1 :]:
        if word.tag.startswith("VB") and (
            verb.dep.startswith("aux") or word.dep in ("xcomp", "ccomp")
        ):
            verb = word
    at = rest.index(verb) + 1
    for word in rest[at:]:
        if word.dep in ("prt", "dative", "dobj") and word.token.head == verb.token:
            at = rest.index(phrase(rest, word)[-1]) + 1
    return at


def _alternatives(clause: Clause) -> list[Words]:
    """The phrases on either side of an "or"."""
    rest = clause.rest
    conjunction = next((word for word in rest if word.low == "or"), None)
    first = conjunction and next((w for w in rest if w.token == conjunction.token.head), None)
    if not first or not conjunction:
        return []
    both = phrase(rest, first)
    return [both[: both.index(conjunction)], both[both.index(conjunction) + 1 :]]


def _chosen(clause: Clause, answer: Words) -> Clause:
    sides = _alternatives(clause)
    wanted = {word.low for word in answer} - {"the", "a", "an", "one"}
    named = [side for side in sides if wanted <= {word.low for word in side}]
    named = named or [
        side for side in sides if {w.low for w in side} - {"the", "a", "an"} <= wanted
    ]
    if (
        len(named) != 1
        or not all(sides)
        or any(w.tag.startswith("VB") for w in sides[0] + sides[1])
    ):
        raise Unsure
    start, end = clause.rest.index(sides[0][0]), clause.rest.index(sides[1][-1]) + 1
    side = named[0] if wanted <= {word.low for word in named[0]} else answer
    side = _marked(side, "what")
    return replace(clause, rest=[*clause.rest[:start], *side, *clause.rest[end:]])


def substituted(clause: Clause, new: Words, echoes: bool) -> Clause:
    """The clause with a phrase in place of the only one like it, or of the one that it `echoes`."""
    if clause.mood not in ("polar", "statement") or (clause.negative and not echoes):
        raise Unsure
    told, head = replace(clause, mood="statement"), head_of(new)
    if echoes and f" {lows(new)} " in f" {lows(clause.words)} ":
        return told
    like = [w for w in clause.words if (w.lemma == head.lemma if echoes else _alike(w, head))]
    like = [w for w in like if w.dep not in ("compound", "det")]
    like = [w for w in like if w.low == head.low] or like
    if len(like) != 1 or like[0].tag.startswith("VB"):
        raise Unsure
    part = clause.subject if like[0] in clause.subject else clause.rest
    old = phrase(part, like[0])
    adds_only = {word.low for word in old if word.tag != "DT"} <= {word.low for word in new}
    if lows(clause.subject) == "there" or (echoes and not adds_only):
        raise Unsure
    words = replaced(part, old, new)
    return told.with_subject(words) if part is clause.subject else replace(told, rest=words)


def _alike(one: Word, other: Word) -> bool:
    return _sort(one) == _sort(other)


def _sort(word: Word) -> str:
    if word.low in TIMES | DAYS:
        return "time"
    return "JJ" if word.dep == "acomp" else word.tag[:2]
