"""Telling by a tier's name and its values whether it holds speech."""

import re
from collections.abc import Collection

from illocute.data.scheme import spelling
from illocute.formats.fields import LABEL_NAMES, TEXT_NAMES, find_field
from illocute.formats.true_labels import OWN_FIELDS

_ABOUT_SPEECH = re.compile(
    r"\b(?:(?:word|phone|phoneme|syllable|morph|morpheme|comment|note|translation|noise|event"
    r"|gesture|nod|brow|eyebrow|expression|movement|action|posture|title|ord|kommentar)s?"
    r"|gloss|glosses|gls|lit|ft|pos|tobi|tones|gaze|head|hands?|face|facial|body|[lr]h"
    r"|non ?verbal|gest|gester|gestik|gestes?|blick|översättning|übersetzung|traduction)\b"
)
_TONE = re.compile(
    r"[HLMT\d!^*%+<>?\s-]+|(?i:(?:high|mid|low|level|ris(?:e|ing)|fall(?:ing)?)[\s_-]?)+"
)
_NUMBERING = re.compile(r"\b(?:ref|segnum|id)\b")


def _words(name: str) -> str:
    """`gesture rh` for `GestureRH2@A`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", name.partition("@")[0])
    return spaced.casefold()


def is_nobody(name: str) -> bool:
    return bool(
        re.fullmatch(rf"(?:{'|'.join(TEXT_NAMES)}|transcript|default)s?(?:_\d+)?", spelling(name))
    )


def label_in(name: str) -> str | None:
    """The field that a tier holds, if it is named for labels alone."""
    return find_field((*OWN_FIELDS, *LABEL_NAMES), [name])


def is_for_speech(name: str, texts: Collection[str] = ()) -> bool:
    """`Tone` is a person's name too, so there the texts decide."""
    words = _words(name)
    if re.search(r"\btone\b", words) and all(map(_TONE.fullmatch, filter(None, texts))):
        return False
    return not (label_in(name.partition("@")[0]) or _ABOUT_SPEECH.search(words))


def only_divides(name: str, texts: Collection[str]) -> bool:
    """Whether a tier's annotations are empty, or only count the parts of a recording."""
    counts = re.compile(r"[^\s?!]*\d[a-z.]?").fullmatch
    return bool(_NUMBERING.search(_words(name))) or all(map(counts, filter(None, texts)))
