"""Tagging the columns of pandas, Polars, Arrow, Dask and Hugging Face."""

from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

import illocute
from illocute._util.paths import PathLike
from illocute.data.fields import AUDIO, DIALOGUE, END, SENTIMENT, SPEAKER, START, TOKENS, name_in
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.errors import IllocuteError, needs_extra
from illocute.formats.fields import (
    ANTECEDENT,
    KEPT_AS,
    LABEL,
    REMARKS,
    SCORE,
    TEXT,
    TEXT_NAMES,
    find_field,
)
from illocute.formats.true_labels import KEPT, OWN_FIELDS, fields_after, relabel
from illocute.models.base import Model
from illocute.plugins.data_sets import tagger_for

with needs_extra("frames", "Tagging a data frame"):
    import narwhals.stable.v2 as nw

ROWS_AT_ONCE = 1 << 16
"""Only so many texts are Python strings at a time."""


def tag_frame(
    model: Model | PathLike,
    data: Any,
    text: str | None = None,
    *,
    speaker: str | None = None,
    dialogue: str | None = None,
    scores: bool = False,
    threads: int | None = None,
    live: bool = False,
) -> Any:
    """A new table of the same library: `data`, a table or one column, with the answers added.

    `text`, `speaker` and `dialogue` name columns. `scores` adds one for each label.
    A lazy table, of Dask or Polars, is tagged only when it is computed.
    """
    model = model if isinstance(model, Model) else illocute.load(model)
    names = {TEXT: text, SPEAKER: speaker, DIALOGUE: dialogue}
    tag = partial(_tagged, model, names, scores, threads, live)
    if in_parts := tagger_for(data):
        return in_parts(partial(tag, is_part=True), data, model.context_window.given(live))
    return tag(data)


def _tagged(
    model: Model,
    wanted: dict[str, str | None],
    scores: bool,
    threads: int | None,
    live: bool,
    data: Any,
    is_part: bool = False,
) -> Any:
    frame = _as_frame(data)
    if len(frame.columns) == 1 and not find_field(map(str, frame.columns), [AUDIO]):
        wanted = wanted | {TEXT: wanted[TEXT] or frame.columns[0]}
    fields = _fields(frame, wanted, model)
    back, ahead = model.context_window.given(live)
    parts = []
    for start in range(0, max(len(frame), 1), ROWS_AT_ONCE):
        first, end = max(start - back, 0), min(start + ROWS_AT_ONCE, len(frame))
        items = _items(
            {name: column[first : end + ahead] for name, column in fields.items()}, first
        )
        parts.append(model.tag_rows(items, range(start - first, end - first), threads, False, live))
    answers = _answers(Predictions.joined(parts), scores, nw.get_native_namespace(frame))
    frame = _with_earlier_labels_kept(frame, answers, is_part)
    earlier = [x for x in frame.columns if str(x).startswith(f"{SCORE}_")]
    frame = frame.drop([*REMARKS, ANTECEDENT, *earlier], strict=False)
    return frame.with_columns(answers).to_native()


def _with_earlier_labels_kept(frame: Any, answers: list[Any], is_part: bool) -> Any:
    """As in a file: a person's labels move to the gold columns, and a model's never do.

    A part gets every column that another part could need.
    """
    if {SCORE, *KEPT}.isdisjoint(frame.columns):  # it has not been tagged
        return frame.rename({old: kept for old, kept in KEPT_AS.items() if old in frame.columns})
    own = [frame.get_column(name) for name in OWN_FIELDS if name in frame.columns]
    before = _records(own)
    after = list(map(relabel, before, _records(answers)))
    needed = fields_after(frame.columns, [LABEL, SCORE]) if is_part else []
    for name in KEPT:
        pairs = zip(before, after, strict=True)
        if name in needed or any(old.get(name) != new.get(name) for old, new in pairs):
            values = [name_in(record.get(name)) or None for record in after]
            backend = nw.get_native_namespace(frame)
            frame = frame.with_columns(nw.new_series(name, values, nw.String(), backend=backend))
    return frame


def _records(columns: list[Any]) -> list[dict[str, Any]]:
    names = [column.name for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*map(_values, columns), strict=True)]


def _as_frame(data: Any) -> Any:
    if hasattr(data, "to_pylist") and not hasattr(data, "schema"):  # an Arrow array
        import pyarrow

        data = pyarrow.table({TEXT: data})
    found = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(found, nw.Series):
        return found.alias(found.name or TEXT).to_frame()
    if not isinstance(found, nw.DataFrame):
        raise IllocuteError(
            "expected a table or a column of pandas, Polars, Arrow or Dask, "
            f"or a Hugging Face Dataset, not {type(data).__name__}"
        )
    return found


def _fields(frame: Any, wanted: dict[str, str | None], model: Model) -> dict[str, Any]:
    """The columns that the model reads, each as text."""
    names = {str(name): name for name in frame.columns}
    read = [TEXT, *[SPEAKER, DIALOGUE, TOKENS, SENTIMENT] * model.reads_details]
    fields = {}
    for field in read + [AUDIO, START, END] * model.listens:
        chosen = wanted.get(field)
        sought = [str(chosen)] if chosen is not None else TEXT_NAMES if field == TEXT else [field]
        if name := find_field(names, sought):
            fields[field] = frame.get_column(names[name])
        elif chosen is not None or (field == TEXT and not (model.listens and AUDIO in names)):
            known = ", ".join(list(names)[:20])
            raise IllocuteError(f"no column '{sought[0]}' among {known}; name it with {field}=")
    return fields


def _items(fields: dict[str, Any], first: int) -> list[Any]:
    values = {name: _values(column) for name, column in fields.items()}
    size = len(next(iter(values.values())))
    texts = values.setdefault(TEXT, [None] * size)
    if odd := set(map(type, texts)) - {str, type(None)}:
        row = first + list(map(odd.__contains__, map(type, texts))).index(True)
        raise IllocuteError(
            f"row {row}: a text must be a string, not {type(texts[row - first]).__name__}"
        )
    if len(values) == 1:
        return texts
    return list(map(dict, map(zip, repeat(tuple(values)), zip(*values.values(), strict=True))))


def _values(column: Any) -> list[Any]:
    """With None for every kind of missing value."""
    values = np.fromiter(column.to_list(), object, len(column))
    values[column.is_null().to_numpy()] = None
    return values.tolist()


def _answers(found: Predictions, scores: bool, backend: Any) -> list[Any]:
    def column(name: str, values: np.ndarray, missing: np.ndarray) -> Any:
        both = nw.from_dict({"value": values, "kept": ~missing}, backend=backend)
        return both.select(nw.when(nw.col("kept")).then(nw.col("value")).alias(name))[name]

    blank = found.indices == NO_LABEL
    names = nw.new_series(LABEL, [*found.names, None], nw.String(), backend=backend)
    columns = [
        names[np.where(blank, len(found.names), found.indices)],
        column(SCORE, found.confidences, blank),
    ]
    if (backs := found.antecedents) is not None:
        columns.append(column(ANTECEDENT, backs, backs == 0))
    for name, values in zip(found.names, found.probabilities.T, strict=True) if scores else ():
        columns.append(column(f"{SCORE}_{name}", values, blank))
    return columns
