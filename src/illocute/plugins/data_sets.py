"""Tagging the data sets of Dask, Polars and Hugging Face, whose rows come a part at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from illocute.formats.fields import ANTECEDENT, KEPT_AS
from illocute.models.base import ContextWindow

TagPart = Callable[[Any], Any]
"""Tags a table in memory. The columns that it gives depend on the table's columns alone."""


def tagger_for(data: Any) -> Callable[[TagPart, Any, ContextWindow], Any] | None:
    """Known by the name of its class, so that none of these libraries has to be imported."""
    names = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(data).__mro__}
    return next((tag for name, tag in _TAGGERS.items() if name in names), None)


def _dask(tag: TagPart, data: Any, window: ContextWindow) -> Any:
    tag = partial(_with_whole_antecedents, tag)
    meta = tag(data._meta)
    return (
        data.map_overlap(tag, *window, meta=meta)
        if any(window)
        else data.map_partitions(tag, meta=meta)
    )


def _with_whole_antecedents(tag: TagPart, part: Any) -> Any:
    """In pandas, their type would depend on whether the part has a row without one."""
    tagged = tag(part)
    return tagged.astype({ANTECEDENT: "Int64"}) if ANTECEDENT in tagged else tagged


def _polars(tag: TagPart, data: Any, window: ContextWindow) -> Any:
    """A later filter must not take a turn's context away."""
    return data.map_batches(
        tag,
        schema=tag(data.clear().collect()).schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=not any(window),
        streamable=not any(window),
    )


def _hugging_face(tag: TagPart, data: Any, _: ContextWindow) -> Any:
    """Its own columns are not copied, and keep their features."""
    import datasets

    before = data.with_format("arrow")[:]
    after, info = tag(before), data.info.copy()
    moved = {kept: old for old, kept in KEPT_AS.items() if kept not in before.column_names}
    info.features = datasets.Features.from_arrow_schema(after.schema.remove_metadata())
    for field in after.schema:
        name = moved.get(field.name, field.name)
        if name in data.features and before.schema.field(name).type == field.type:
            info.features[field.name] = data.features[name]
    return datasets.Dataset(after.replace_schema_metadata(), info, data.split)


def _hugging_face_splits(tag: TagPart, data: Any, window: ContextWindow) -> Any:
    return type(data)({name: _hugging_face(tag, split, window) for name, split in data.items()})


_TAGGERS = {
    ("dask", "DataFrame"): _dask,
    ("dask", "Series"): _dask,
    ("polars", "LazyFrame"): _polars,
    ("datasets", "Dataset"): _hugging_face,
    ("datasets", "DatasetDict"): _hugging_face_splits,
}
