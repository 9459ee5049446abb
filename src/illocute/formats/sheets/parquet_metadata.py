"""What pandas and Hugging Face's data sets note about the columns of a Parquet file."""

import json
from collections.abc import Mapping
from typing import Any

PANDAS, HUGGING_FACE = b"pandas", b"huggingface"
Metadata = Mapping[bytes, bytes] | None


def _noted(metadata: Metadata, key: bytes, *path: str) -> tuple[Any, Any]:
    """A library's whole note and the part of it at this path, or two Nones."""
    try:
        note = part = json.loads((metadata or {})[key])
        for step in path:
            part = part[step]
    except (KeyError, TypeError, ValueError, RecursionError):
        return None, None
    return note, part


def class_names(metadata: Metadata, column: str) -> list[str] | None:
    """The names that the numbers of a `ClassLabel` column stand for."""
    _, names = _noted(metadata, HUGGING_FACE, "info", "features", column, "names")
    return names if isinstance(names, list) else None


def renamed(metadata: Metadata, names: Mapping[str, str | None]) -> Metadata:
    """The metadata after columns have got these names. None is for one that is gone or replaced."""
    if not (metadata and names):
        return metadata
    changed = dict(metadata)
    note, columns = _noted(metadata, PANDAS, "columns")
    if isinstance(columns, list):
        note["columns"] = [
            column if new == old else column | {"name": new, "field_name": new}
            for column in columns
            if (new := names.get(old := column.get("field_name"), old)) or old not in names
        ]
        changed[PANDAS] = json.dumps(note).encode()
    note, features = _noted(metadata, HUGGING_FACE, "info", "features")
    if isinstance(features, dict):
        kept = {new: kind for old, kind in features.items() if (new := names.get(old, old))}
        note["info"]["features"] = kept
        changed[HUGGING_FACE] = json.dumps(note).encode()
    return changed
