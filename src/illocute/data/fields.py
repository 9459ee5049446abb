"""The fields of a record that models read, and what their values mean."""

import os
import unicodedata
from typing import Any

import numpy as np

from illocute.data.normalisation import tidy

TOKENS, SENTIMENT = "conllu", "sentiment_label"
"""The fields of a record that hold its CoNLL-U token lines and its sentiment."""
SPEAKER, DIALOGUE = "speaker", "dialogue"
AUDIO, START, END = "audio", "start", "end"
AUDIO_FOLDER = "audio_folder"
"""Where a relative `audio` path starts, if not in the folder of the file that names it."""


def is_missing(value: object) -> bool:
    """Whether this is an empty cell: None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def name_in(value: object) -> str:
    """A speaker's or a dialogue's name, the same whether it is given as text or as a number."""
    if is_missing(value):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def dialogue_in(value: object) -> str:
    """The same however its letters are composed. Case counts, as it does in many identifiers."""
    name = name_in(value)
    return name if name.isascii() else unicodedata.normalize("NFKC", tidy(name))


def speaker_in(value: object) -> str:
    """The same in any letter case, with any spaces, and with a full stop or a colon after it."""
    name = " ".join(dialogue_in(value).casefold().split())
    return name.rstrip(".: ") or name


def recording_in(value: Any, *folders: str) -> Any:
    """A record's `audio`, with a relative path put under the folders. None for an empty cell."""
    if isinstance(value, str | os.PathLike):
        path = os.fspath(value).strip()
        return os.path.join(*folders, path) if path else None  # noqa: PTH118
    return None if is_missing(value) else value
