"""What each class of fragment means, given the turns before it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from illocute.models.resolution import analysis
from illocute.models.resolution.analysis import NO, YES, clause_of, core, phrase_of
from illocute.models.resolution.answers import filled, specified, substituted, with_polarity
from illocute.models.resolution.clause import Clause
from illocute.models.resolution.sluices import sluice, wh_phrase
from illocute.models.resolution.words import (
    AUXILIARIES,
    Unsure,
    Word,
    Words,
    fluent,
    head_of,
    lows,
    parsed,
    plain,
    word_set,
    written,
)

_IGNORANCE = re.compile(r"(?i)(?:i )?(?:do(?:n'?t| not) know|dunno)|unknown|not sure")
_SHORT_FORM = re.compile(
    rf"(?i)(?:i|you|he|she|it|we|they|there) (?:{'|'.join(AUXILIARIES)}|ca|wo)(n'?t| not)?"
)
_UNFINISHED = word_set("DT IN TO CC MD PRP$ VBZ VBP")
_DOUBLED = re.compile(r"(?i)\b(?!had|do|that)([a-z]+) \1\b")
"""The mark of a phrase that went into the wrong place."""
_OPENING_MODALS = word_set("maybe perhaps hopefully apparently possibly presumably obviously")
_MODALS = _OPENING_MODALS | word_set("probably definitely certainly surely absolutely")
_EVALUATIONS = word_set(
    "amazing awesome awful brilliant cool excellent fantastic funny good great horrible "
    "incredible interesting lovely nice odd ridiculous sad strange terrible weird wonderful"
)


class Turn(NamedTuple):
    text: str
    speaker: object = None
    """None if not known."""


class Exchange(NamedTuple):
    """A fragment, and the turns up to its antecedent."""

    fragment: Turn
    earlier: Sequence[Turn]

    @property
    def said(self) -> str:
        return core(self.fragment.text)

    def antecedent(self, question: bool = False, replies: bool = True) -> Clause:
        """What the antecedent says or asks, as the fragment's speaker would put it.

        Without names, a fragment that `replies` is taken to be another speaker's.
        """
        clause = _meaning(self.earlier, question)
        mine, theirs = self.fragment.speaker, self.earlier[-1].speaker
        if None not in (mine, theirs):
            return clause if mine == theirs else clause.swapped()
        if not replies and clause.swapped().told() != clause.told():
            raise Unsure
        return clause.swapped()


def _meaning(turns: Sequence[Turn], question: bool) -> Clause:
    """The last turn as a clause. If it is a fragment too, the turn before it says what it means."""
    *earlier, last = turns
    sentence = analysis.last_sentence(last.text, question)
    before, said = Exchange(last, earlier), core(sentence)
    if earlier and (wh := wh_phrase(said)):
        return clause_of(sluice(before.antecedent(), wh))
    if earlier and _IGNORANCE.fullmatch(said):
        return before.antecedent(question=True)
    if earlier and (short := _SHORT_FORM.fullmatch(said)):
        return with_polarity(before.antecedent(question=True), not short[1])
    if sentence.endswith("?") and not said:
        raise Unsure
    if earlier and not said:
        return with_polarity(before.antecedent(question=True), _polarity(sentence))
    with suppress(Unsure):
        clause = clause_of(sentence)
        if clause.mood != "imperative" or not (earlier and analysis.asks_wh(earlier[-1].text)):
            return clause
    if not earlier or question:
        raise Unsure
    asked, answer = before.antecedent(question=True), phrase_of(said)
    with suppress(Unsure):
        return filled(asked, answer)
    if asked.mood == "polar" and re.match(rf"(?i)(?:{YES}|{NO})\b", sentence):
        return with_polarity(asked, _polarity(sentence))
    if asked.mood != "wh":
        raise Unsure
    return asked


def _polarity(text: str) -> bool:
    no = re.search(rf"(?i)\b(?:{NO})\b", text)
    yes = re.search(rf"(?i)\b(?:{YES})\b", re.sub(rf"(?i)\b(?:{NO})\b", "", text))
    if bool(yes) == bool(no):
        raise Unsure
    return bool(yes)


def _yes_or_no(exchange: Exchange) -> str:
    short = _SHORT_FORM.fullmatch(exchange.said)
    if exchange.said and not short:
        raise Unsure
    holds = not short[1] if short else _polarity(exchange.fragment.text)
    return with_polarity(exchange.antecedent(question=True), holds).told()


def _short_answer(exchange: Exchange) -> str:
    text, said = exchange.fragment.text, exchange.said
    if re.match(rf"(?i)(?:{NO}) \w", fluent(text)):  # "no sugar"
        raise Unsure
    return filled(exchange.antecedent(question=True), phrase_of(said)).told()


def _repetition(exchange: Exchange) -> str:
    asked, said = exchange.antecedent(question=True), phrase_of(exchange.said)
    clause = with_polarity(asked, True) if asked.mood == "polar" else asked
    if said[0].low in ("and", "but"):
        return _finished(_extended(clause, said), exchange)
    with suppress(Unsure):
        return substituted(clause, said, echoes=True).told()
    return specified(asked, said).told()


def _correction(exchange: Exchange) -> str:
    new = phrase_of(exchange.said)
    determiner = new[0].tag in ("NN", "NNS") and re.match(r"No \w", exchange.fragment.text)
    if new[0].low == "not" or determiner:
        raise Unsure
    return substituted(exchange.antecedent(question=True), new, echoes=False).told()


def _modal(exchange: Exchange) -> str:
    adverb, _, rest = exchange.said.lower().partition(" ")
    if adverb not in _MODALS or rest not in ("", "not"):
        raise Unsure
    clause = with_polarity(exchange.antecedent(question=True), not rest)
    if adverb in _OPENING_MODALS:
        return written([Word(adverb), *clause.statement()], ".")
    return written(clause.statement([Word(adverb)]), ".")


def _evaluation(exchange: Exchange) -> str:
    *degree, adjective = exchange.said.lower().removeprefix("how ").split() or [""]
    clause = exchange.antecedent()
    if adjective not in _EVALUATIONS or degree not in ([], ["very"], ["really"]):
        raise Unsure
    if clause.mood != "statement":
        raise Unsure
    return written([*plain(f"it is {' '.join(degree)} {adjective} that"), *clause.statement()], ".")


def _sluice(exchange: Exchange) -> str:
    if not (wh := wh_phrase(exchange.said)):
        raise Unsure
    clause = exchange.antecedent()
    if exchange.said.lower().endswith("why not") and not clause.negative:
        raise Unsure  # it accepts a proposal
    if lows(wh) == "why" and clause.mood in ("polar", "wh"):
        raise Unsure  # it means "Why do you ask?", or follows an answer that was not understood
    return sluice(clause, wh)


def _clarification(exchange: Exchange) -> str:
    if wh_phrase(exchange.said):
        return _sluice(exchange)
    clause = exchange.antecedent()
    if clause.mood != "statement" or clause.asked:
        raise Unsure
    return substituted(clause, phrase_of(exchange.said), echoes=True).question()


def _completion(exchange: Exchange) -> str:
    start = analysis.last_sentence(exchange.earlier[-1].text.rstrip(".…-–—, "))
    ending, last = phrase_of(exchange.said), parsed(start, ".")[-1:]
    if (
        re.search(r"\w[.?!]$", exchange.earlier[-1].text)
        and last
        and last[0].tag not in _UNFINISHED
    ):
        raise Unsure
    if any(word.other != "" for word in ending) or not start:
        raise Unsure
    whole = Turn(f"{start} {' '.join(w.text for w in ending)}", exchange.earlier[-1].speaker)
    clause = Exchange(exchange.fragment, [whole]).antecedent()
    if clause.words[-1].low != ending[-1].low:
        raise Unsure
    return _finished(clause, exchange)


def _extension(exchange: Exchange) -> str:
    clause = exchange.antecedent(replies=False)
    if clause.mood == "polar" and exchange.fragment.speaker != exchange.earlier[-1].speaker:
        raise Unsure  # it answers the question
    return _finished(_extended(clause, phrase_of(exchange.said)), exchange)


def _extended(clause: Clause, more: Words) -> Clause:
    greets = re.search(r"\b(?:(?:good)?bye|hello|hi|cheers)\b", lows(more))
    if greets or more[0].low in ("not", "of") or more[-1].low == "not":
        raise Unsure
    if (len(more) < 2 and more[0].tag in ("CC", "IN")) or more[-1].tag in ("CC", "DT", "IN"):
        raise Unsure
    if more[0].low in ("and", "or") and lows(more[1:2]) not in ("not", "then"):
        added, last = head_of(more[1:]), clause.words[-1]
        if (added.nominal and not (clause.rest and last.nominal)) or added.tag == "PRP":
            raise Unsure
    comma = plain("," * (more[0].low == "but"))
    return replace(clause, rest=[*clause.rest, *comma, *more])


def _finished(clause: Clause, exchange: Exchange) -> str:
    if clause.mood == "wh":
        raise Unsure
    asks = clause.mood == "polar" or exchange.fragment.text.rstrip().endswith("?")
    return clause.question() if asks else clause.told()


READINGS: dict[str, Callable[[Exchange], str]] = {
    "AffAns": _yes_or_no,
    "Reject": _yes_or_no,
    "ShortAns": _short_answer,
    "RepAffAns": _repetition,
    "RepAck": _repetition,
    "HelpReject": _correction,
    "PropMod": _modal,
    "FactMod": _evaluation,
    "Sluice": _sluice,
    "CE": _clarification,
    "Filler": _completion,
    "BareModPh": _extension,
    "Conj": _extension,
}
"""`Ack` and `CheckQu` are about being understood, and stand for no sentence in the dialogue."""


def resolve(label: str, fragment: Turn, earlier: Sequence[Turn]) -> str | None:
    """The fragment as a full sentence, if that is clear. `earlier` ends with its antecedent."""
    if label not in READINGS or not earlier:
        return None
    try:
        sentence = READINGS[label](Exchange(fragment, earlier))
    except Unsure:
        return None
    return None if _DOUBLED.search(sentence) else sentence
