"""A clause as a subject, a finite auxiliary and the rest, from which any sentence type is made."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from illocute.models.resolution.words import DO, Word, Words, be_for, head_of, lows, plain, written

Mood = Literal["statement", "polar", "wh", "imperative"]

_PLURAL = {"is": "are", "was": "were", "has": "have", "does": "do"}
_SINGULAR = {plural: singular for singular, plural in _PLURAL.items()}
_NEGATED = {"can": "can't", "will": "won't", "shall": "shan't", "am": "aren't"}
_OBJECT_FORMS = {"me": "I", "him": "he", "her": "she", "us": "we", "them": "they"}


@dataclass(frozen=True)
class Clause:
    mood: Mood
    subject: Words
    """Empty if a question asks for it."""
    auxiliary: str
    """A form of "do" if the clause has no other. The main verb then has its base form."""
    rest: Words
    negative: bool = False
    wh: Words = field(default_factory=list)
    asked: bool = False
    """Whether it comes from a question, even if it is now the answer."""

    @property
    def words(self) -> Words:
        return [*self.subject, *self.rest]

    @property
    def verb(self) -> Word | None:
        return next((word for word in self.rest if word.tag.startswith("VB")), None)

    def swapped(self) -> Self:
        """As the other speaker would say it."""
        subject, rest, wh = ([w.swapped() for w in x] for x in (self.subject, self.rest, self.wh))
        return replace(self, subject=subject, rest=rest, wh=wh)

    def with_subject(self, subject: Words) -> Self:
        """With the auxiliary in its number."""
        head = head_of(subject)
        if len(subject) == 1 and head.low in _OBJECT_FORMS:
            subject = [head := replace(head, text=_OBJECT_FORMS[head.low])]
        plural = head.tag in ("NNS", "NNPS") or head.low in ("we", "they", "you", "these", "those")
        plural |= "and" in lows(subject).split() or (head.tag == "CD" and head.low != "one")
        auxiliary = (_PLURAL if plural else _SINGULAR).get(self.auxiliary, self.auxiliary)
        return replace(self, subject=subject, auxiliary=auxiliary)

    def statement(self, adverb: Words | None = None) -> Words:
        auxiliary, adverb, verb = self._agreeing, adverb or [], self.verb
        if self.mood == "imperative":
            return [*plain("do not" * self.negative), *self.rest]
        if auxiliary not in DO:
            return [
                *self.subject,
                Word(auxiliary),
                *adverb,
                *plain("not" * self.negative),
                *self.rest,
            ]
        if self.negative or verb is None:
            return [
                *self.subject,
                *adverb,
                Word(auxiliary),
                *plain("not" * self.negative),
                *self.rest,
            ]
        tag = {"do": "VB", "does": "VBZ", "did": "VBD"}[auxiliary]
        rest = (w.inflected(tag) if w is verb or w.joins(verb) else w for w in self.rest)
        return [*self.subject, *adverb, *rest]

    def told(self) -> str:
        return written(self.statement(), ".")

    def question(self, wh: Words | None = None) -> str:
        auxiliary = self._agreeing
        if self.negative and auxiliary in ("may", "might"):
            return written(
                [*(wh or []), Word(auxiliary), *self.subject, Word("not"), *self.rest], "?"
            )
        if self.negative:
            auxiliary = _NEGATED.get(auxiliary, f"{auxiliary}n't")
        return written([*(wh or []), Word(auxiliary), *self.subject, *self.rest], "?")

    @property
    def _agreeing(self) -> str:
        subject = lows(self.subject)
        if subject not in ("i", "you"):
            return self.auxiliary
        return be_for(subject, _PLURAL.get(self.auxiliary, self.auxiliary))
