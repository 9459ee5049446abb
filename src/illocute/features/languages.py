"""Whether texts are plainly not in a language, by their script and their commonest words."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec

from illocute.data.scheme import BUNDLED
from illocute.features.characters import wording

PROFILES = BUNDLED / "common-words.json"
CHARACTERS_READ = 160


class Profile(msgspec.Struct):
    scripts: list[str]
    words: str
    """With spaces between them."""


@cache
def _profiles() -> dict[str, Profile]:
    return msgspec.json.decode(PROFILES.read_bytes(), type=dict[str, Profile])


@cache
def _common_words(language: str) -> frozenset[str]:
    return frozenset(_profiles()[language].words.split())


@cache
def script_of(letter: str) -> str:
    """The first word of its Unicode name, such as LATIN or HANGUL."""
    return unicodedata.name(letter, "").partition(" ")[0]


def is_foreign(texts: Sequence[str], language: str) -> bool:
    """Whether most of the texts that show their language, and a fair share of all, are in another.

    It is never so for a language that has no profile.
    """
    language = language.replace("_", "-").partition("-")[0].lower()
    if language not in _profiles():
        return False
    votes = Counter(_is_foreign(wording(text[:CHARACTERS_READ]), language) for text in texts)
    return votes[True] > max(votes[False], len(texts) / 4)


def _is_foreign(text: str, language: str) -> bool | None:
    words = {word for word in text.split() if not word.isdecimal()}
    if not (scripts := Counter(map(script_of, filter(str.isalpha, text)))):
        return None
    if (script := max(scripts, key=scripts.__getitem__)) not in _profiles()[language].scripts:
        return (script != "LATIN" or len(words) > 1) or None  # names are Latin in any language
    own = len(words & _common_words(language))
    if 2 * own >= len(words):
        return False
    other = max(len(words & _common_words(code)) for code in _profiles())
    return True if other >= 2 and other > 2 * own else (False if own else None)
