"""Pieces of a text that tell how its intonation is meant, above all those of its ending."""

import unicodedata
import zlib

import numpy as np

from illocute.features.characters import wording

LAST_CHARACTERS, LAST_LETTERS = 60, 14


def pieces(text: str, buckets: int) -> np.ndarray:
    """The distinct buckets of its words, its runs of characters and the runs of its last letters.

    Hangul is taken apart into letters there, since an ending can begin within a syllable.
    """
    said = wording(text)[-LAST_CHARACTERS:]
    words = said.split()
    tail = unicodedata.normalize("NFD", "".join(words))[-LAST_LETTERS:]
    found = [f" {said}$"[at : at + n] for n in (1, 2, 3) for at in range(len(said) + 2)]
    found += [f"<{word}>" for word in words]
    found += [f">{unicodedata.normalize('NFD', word)[-2:]}" for word in words[:-1]]
    found += [f"~{tail[at : at + n]}" for n in (1, 2, 3) for at in range(len(tail))]
    found += [f"={tail[-n:]}" for n in range(1, 10)] + [f"#{min(len(words), 6)}"]
    return np.unique([zlib.crc32(piece.encode()) % buckets for piece in found])
