"""From the text of a turn to its last clause, or to the phrase of a fragment."""

import re
from dataclasses import replace

from illocute.models.resolution.clause import Clause
from illocute.models.resolution.words import (
    AUXILIARIES,
    BE,
    DO,
    KIN,
    SUBJECTS,
    TIMES,
    WH,
    Unsure,
    Word,
    Words,
    fluent,
    lows,
    parsed,
    phrase,
    trimmed,
    word_set,
)

LONGEST, LONGEST_CLAUSE, LONGEST_PHRASE = 50, 25, 14
"""Words in a sentence, in its clause and in a fragment. Longer parses are not trusted."""

YES = r"yes|yeah|yep|yup|yea|aye|sure|of course|uh.?huh|m+.?hm+|mm+|right|okay|ok|indeed|exactly"
NO = r"no way|no(?! one| more| less)|nope|nah|never|uh.?uh"
NO += r"|not (?:at all|really)|(?:of course|absolutely) not"
_FILLER = r"o+h+|ah+|well|so|hm+|mm+|actually|anyway|i mean|you know,|hey|hi|hello|sorry|please"
_CONNECTIVE = r"and|but|then|now|okay|ok|yes|yeah|no,|right,|only(?= i )"
_OPENING = re.compile(rf"(?i)(?:(?:{_FILLER}|{_CONNECTIVE})[,\s]+|\W)*")
_NOT_A_SIDE = "".join(
    f"(?<!{x})" for x in ("the", "'s", "is", "top", "bottom", "far", "your", "my")
)
_CLOSING = re.compile(
    r"(?i)(?:[,\s]+(?:please|thanks|thank you|though|by the way)"
    r"|, (?:then|you know|you said|you say|again))*$"
)
_AUXILIARY = rf"(?:{'|'.join(sorted(AUXILIARIES))}|ca|wo)(?:n'?t)?"
_TAG = re.compile(
    rf"(?i)(?:,? {_AUXILIARY} (?:i|you|he|she|it|we|they|there)|, (?:right|eh|no|yeah))$"
)
_ASKING = re.compile(rf"(?i)(?:(?:to|in|at|on|for|from|with|by) )?(?:{'|'.join(WH)})(?:'?s)?\b")
_INVERTED = re.compile(rf"(?i)(?!do(?:n'?t| not) (?!you|we|they|i\b)|have a ){_AUXILIARY} ")
_SENTENCE_END = re.compile(r"(?<=[?!])\s+|(?<=\w{2}\.)(?<!\b[MD][rs]\.)(?<!Mrs\.)(?<!St\.)\s+")
_FINITE = ("VBD", "VBZ", "VBP", "MD")
_QUALIFIERS = word_set("if unless not other except maybe perhaps probably")
_HEDGES = ("think", "guess", "suppose", "reckon", "believe", "hear", "mean")
_REPORTS = frozenset(_HEDGES) | word_set(
    "say tell know hope wish feel find see claim decide realise realize notice remember forget "
    "promise admit insist seem show want let make help be expect suggest agree doubt bet"
)


def last_sentence(text: str, question: bool = False) -> str:
    """Or the last that has a question mark, if a `question` is wanted."""
    sentences = _SENTENCE_END.split(fluent(text))
    return next((x for x in reversed(sentences) if question and x.endswith("?")), sentences[-1])


def core(text: str) -> str:
    """A fragment without the particles and the marks around it."""
    particle = rf"(?:{NO}|{YES}|{_FILLER}|thanks|thank you|i think|i guess)"
    text = re.sub(rf"(?i)^(?:{particle}(?:[,.!\s]+|$))*", "", fluent(text).rstrip(".?!, "))
    return re.sub(rf"(?i)(?:,? (?!right|so){particle}|{_NOT_A_SIDE},? right)*$", "", text)


def phrase_of(text: str) -> Words:
    """The words of a fragment, which must have no clause of its own."""
    if not text or len(text.split()) > LONGEST_PHRASE or _SENTENCE_END.search(text):
        raise Unsure
    words = _before_afterthought(trimmed(list(parsed(text, "."))))
    if not words or re.match(r"(?i)(?:no )?(?:idea|clue)|dunno|not sure|unknown|depends", text):
        raise Unsure
    opens_clause = words[0].low in ("because", "when", "if", "after", "before", "until", "since")
    if not opens_clause and len(words) > 2 and any(map(_heads_clause, words[1:])):
        raise Unsure
    return words


def _heads_clause(word: Word) -> bool:
    finite = any(x.tag_ in _FINITE for x in (word.token, *word.token.lefts))
    return finite and word.dep in ("ROOT", "ccomp", "conj")


def asks_wh(text: str) -> bool:
    return bool(_ASKING.match(_OPENING.sub("", last_sentence(text, question=True), count=1)))


def clause_of(sentence: str) -> Clause:
    asked = sentence.endswith("?")
    if sentence.endswith(("-", "—", "–", "...", "…")) or len(sentence.split()) > LONGEST:
        raise Unsure
    text = sentence[_OPENING.match(sentence).end() :].rstrip(".?!, ")  # type: ignore[union-attr]
    text = _CLOSING.sub("", text)
    name, comma, after = text.partition(", ")
    if not comma and text.lower().partition(" ")[0] in KIN:
        name, comma, after = text.partition(" ")
        comma *= bool(re.match(rf"(?i)(?:\w+ )?{_AUXILIARY} (?:i|you|we)\b", after))
    if comma and " " not in name and (_ASKING.match(after) or _INVERTED.match(after)):
        text = after
    asks = _ASKING.match(text) and not re.match(r"(?i)when (?:the|he|she|they|it|i|you|we) ", text)
    if asks or _INVERTED.match(text):
        return _whole(_question(trimmed(list(parsed(text, "?")))))
    text, tags = _TAG.subn("", text)
    clause = _whole(_statement(trimmed(list(parsed(text, ".")))))
    if asked and clause.auxiliary == "did" and lows(clause.rest[:1]) == "get":
        raise Unsure  # "You got kids?" is not about the past
    return replace(clause, asked=asked or bool(tags))


def _whole(clause: Clause) -> Clause:
    """Without its afterthoughts. One that is broken off or too long is refused."""
    clause = replace(clause, rest=_before_afterthought(clause.rest))
    if len(clause.words) > LONGEST_CLAUSE or (clause.mood != "wh" and not clause.rest):
        raise Unsure
    last = clause.words[-1] if clause.words else None
    if last is None or last.low in ("the", "a", "an", "and", "or", "but", "my", "your", "because"):
        raise Unsure
    if clause.auxiliary not in BE | {"has", "have", "had"} and not clause.verb:
        raise Unsure
    return clause


def _before_afterthought(rest: Words) -> Words:
    """What follows a comma is left out, unless it goes on with a list, a date or a condition."""
    rest = [word for word in rest if not _is_vocative(word)]
    for at, word in enumerate(rest):
        if word.text in (",", ";", "-", "—") and word.tag != "HYPH":
            tail = rest[at + 1 :]
            goes_on = lows(tail[:1]) in ("and", "but", "or", "so") and any(
                w.tag in _FINITE or w.tag == "VB" for w in tail
            )
            if goes_on or _QUALIFIERS & set(lows(tail[:2]).split()):
                raise Unsure
            if not (word.token.head.pos_ in ("NOUN", "PROPN", "NUM", "ADJ") and _lists(tail)):
                return rest[:at]
    return rest


def _lists(tail: Words) -> bool:
    goes_on = any(word.dep == "conj" or word.tag in ("CD", "NNP") for word in tail[:4])
    return goes_on and not any(word.tag.startswith("VB") for word in tail)


def _is_vocative(word: Word) -> bool:
    alone = word.dep == "npadvmod" and not list(word.token.children)
    return alone and word.tag == "NNP" and word.low not in TIMES


def _question(words: Words) -> Clause:
    start = next((at + 1 for at, word in enumerate(words[:2]) if word.low in WH), 0)
    finite = (at for at, w in enumerate(words) if w.low in AUXILIARIES or w.tag in _FINITE)
    at = next((at for at in finite if at >= start), None)
    if at is None:
        at = next((at for at, word in enumerate(words) if word.tag.startswith("VB")), 0)
    wh, first, rest = words[:at], words[at], words[at + 1 :]
    if bool(wh) != bool(start) or any(w.tag == "PRP" or w.low == "about" for w in wh[1:]):
        raise Unsure
    negative = lows(rest[:1]) == "not"
    rest, mood = rest[negative:], "wh" if wh else "polar"
    subject = _subject_after(first, rest, lows(wh) == "who") if first.low in AUXILIARIES else []
    if not subject and (not wh or wh[0].low in ("when", "where", "why") or lows(wh) == "how"):
        raise Unsure
    rest = rest[len(subject) :]
    helps = first.low in AUXILIARIES and (subject or first.low in BE or _verb_follows(rest))
    if not helps:
        return Clause("wh", [], _do_for(first), [_base(first), *rest], False, wh, True)
    if lows(rest[:1]) == "not":
        negative, rest = True, rest[1:]
    if first.low in DO or first.tag == "MD":
        rest = _with_base_verb(rest)
    return Clause(mood, subject, first.low, rest, negative, wh, True)  # type: ignore[arg-type]


def _verb_follows(words: Words) -> bool:
    return next((w.tag.startswith("VB") for w in words if w.tag != "RB"), False)


def _with_base_verb(words: Words) -> Words:
    """After "do" or a modal comes a verb, whatever the tagger took it for."""
    verb = next((word for word in words if word.tag != "RB"), None)
    return [replace(w, tag="VB", lemma=w.low) if w is verb else w for w in words]


def _subject_after(auxiliary: Word, words: Words, asks_for_subject: bool) -> Words:
    """The noun phrase that an inverted auxiliary stands before, if it is one."""
    if not words or (_verb_follows(words[:1]) and words[0].low != "you"):
        return []
    if (words[0].tag == "PRP" and lows(words[1:2]) != "and") or words[0].low == "there":
        subject = words[: 1 + (lows(words[1:2]) in ("both", "two", "guys"))]
    else:
        heads = [word for word in words if word.nominal and words[0].under(word)]
        subject = max((phrase(words, head) for head in heads), key=len, default=[])
    if auxiliary.low in BE:
        return subject
    if auxiliary.low in DO or auxiliary.tag == "MD":
        verb = next((at for at, word in enumerate(words) if word.tag in ("VB", "VBP")), 0)
        verb = verb or (0 if asks_for_subject else _likely_verb(words))
        subject = subject if words[0].tag in ("PRP", "EX") else words[:verb]
        while subject and subject[-1].tag == "RB" and subject[-1].low not in ("else", "there"):
            subject = subject[:-1]
        return subject if len(subject) < len(words) else []
    return subject if _verb_follows(words[len(subject) :]) else []


def _likely_verb(words: Words) -> int:
    """In "did the war end", the tagger sees only nouns."""
    after_noun = (at for at in range(1, len(words)) if words[at - 1].tag.startswith("NN"))
    return next((at for at in after_noun if words[at].as_verb == words[at].low), 0)


def _statement(words: Words) -> Clause:
    root = next((word for word in words if word.dep == "ROOT"), None)
    if root is None or not (root.tag.startswith("VB") or root.tag == "MD"):
        raise Unsure
    if any(word.dep == "mark" or word.low in WH for word in _children(words, root)):
        raise Unsure  # a subordinate clause on its own
    words, root = _last_clause(words, root)
    children = _children(words, root)
    head = next((word for word in children if word.dep in SUBJECTS), None)
    helpers = [word for word in children if word.dep in ("aux", "auxpass")]
    negation = [word for word in children if word.low == "not"][:1]
    first = helpers[0] if helpers else root
    if head is None:
        if root.tag != "VB" or words[0] not in (root, first) or first.low not in (root.low, "do"):
            raise Unsure
        you = [Word("you", "I")]
        return Clause("imperative", you, "should", words[words.index(root) :], bool(negation))
    subject = phrase(words, head)
    start, end = words.index(subject[0]), words.index(subject[-1]) + 1
    if (
        (head.tag == "PRP" and head is not subject[0])
        or end > words.index(first)
        or first.tag == "VBG"
    ):
        raise Unsure
    fronted = [w for w in children if w.dep in ("prep", "npadvmod", "advcl") and w in words[:start]]
    rest = [word for word in words[end:] if word not in negation]
    for adjunct in (word for word in fronted if word.lemma not in ("let", "see", "know", "mean")):
        rest += [
            replace(w, glued=w.glued and w.token.i > 0) for w in trimmed(phrase(words, adjunct))
        ]
    if first.low in (AUXILIARIES if helpers else BE):
        rest = trimmed([word for word in rest if word is not first])
        return Clause("statement", subject, first.low, rest, bool(negation))
    if helpers or root.tag == "MD":
        raise Unsure
    for verb in [w for w in children if w.dep == "conj" and w.tag == root.tag] + [root]:
        rest = [_base(word) if word is verb else word for word in rest]
    return Clause("statement", subject, _do_for(root), trimmed(rest), bool(negation))


def _last_clause(words: Words, root: Word) -> tuple[Words, Word]:
    """The last of several that are joined, and what is inside "I think that"."""
    children = _children(words, root)
    hedges = root.lemma in _HEDGES and any(w.low == "i" for w in children)
    hedges &= not any(word.dep == "neg" for word in children)
    for child in reversed(children):
        own_subject = any(word.dep in SUBJECTS for word in _children(words, child))
        runs_on = root.lemma not in _REPORTS and words.index(child) > words.index(root)
        runs_on &= _heads_clause(child) and not any(
            word.dep == "mark" or word.low in WH for word in phrase(words, child)
        )
        if own_subject and (child.dep == "conj" or (child.dep == "ccomp" and (hedges or runs_on))):
            return _last_clause(trimmed(phrase(words, child)), child)
    return words, root


def _children(words: Words, head: Word) -> Words:
    return [word for word in words if word is not head and word.token.head == head.token]


def _do_for(verb: Word) -> str:
    return {"VBZ": "does", "VBD": "did", "VBN": "did"}.get(verb.tag, "do")


def _base(verb: Word) -> Word:
    return replace(verb, text=verb.lemma, other="", tag="VB")
