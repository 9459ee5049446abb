"""Making the spaces, the composition and the length of a text regular."""

import unicodedata
from typing import Any, TypeVar

MAX_CHARACTERS = 4096
"""Of a longer text, only the first and last half of this many characters are kept."""
_MOST_COMPOSED = 3 * MAX_CHARACTERS

T = TypeVar("T", str, list[Any])


def ends_of(sequence: T, limit: int) -> T:
    half = limit // 2
    return sequence if len(sequence) <= limit else sequence[:half] + sequence[-half:]


def evenly_spelt(text: str) -> str:
    """The text with its spaces evened out and, unless it is far too long, its letters composed."""
    spaced = " ".join(text.split())
    # A long run of accents takes quadratic time to put in order.
    return spaced if len(spaced) > _MOST_COMPOSED else unicodedata.normalize("NFC", spaced)


def tidy(text: str) -> str:
    """Compose the characters, even out the spaces and cut the middle from an over-long text."""
    spaced = ends_of(" ".join(text.split()), _MOST_COMPOSED)
    return ends_of(unicodedata.normalize("NFC", spaced), MAX_CHARACTERS)
