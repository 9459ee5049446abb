"""The options for reading, as the keywords of the functions at the top of the package."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions

_COLUMNS = ("text_column", "label_column", "speaker_column", "dialogue_column")
_SEVERAL = ("tiers", "sheets")
READING = ("format", "encoding", *_COLUMNS, *_SEVERAL, "raw")


def read_options(keywords: Mapping[str, Any], base: ReadOptions | None = None) -> ReadOptions:
    given = dict(keywords)
    for name, value in keywords.items():
        if name not in READING:
            raise IllocuteError(
                f"unknown keyword '{name}'; those for reading are {', '.join(READING)}"
            )
        if name in _SEVERAL:
            given[name] = (value,) if isinstance(value, str) else tuple(dict.fromkeys(value or ()))
    return replace(base or ReadOptions(), **given)
