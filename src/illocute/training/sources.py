"""Examples for training or evaluation, from files or as given, under the scheme that is wanted."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from illocute._util.paths import Paths, path_list
from illocute.data.scheme import Scheme
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples, read_examples, read_texts
from illocute.training.kinds import KINDS

Data = Examples | Paths


def examples_in(data: Data, scheme: Scheme | None, options: ReadOptions) -> Examples:
    """Labelled files are read with the scheme; examples get its labels of the same names."""
    if not isinstance(data, Examples):
        return read_examples(data, scheme, options)
    if scheme is None or scheme == data.scheme:
        return data
    found = [scheme.find(name) for name in data.scheme.names]
    for name, index, count in zip(data.scheme.names, found, data.counts, strict=True):
        if index is None and count and not scheme.excludes(name):
            raise IllocuteError(f"unknown label '{name}'; the labels are {', '.join(scheme.names)}")
    labels = np.array([-1 if index is None else index for index in found])[data.labels]
    return _kept(replace(data, scheme=scheme, labels=labels), labels >= 0)


def unlabelled(paths: Paths | None, options: ReadOptions) -> list[str]:
    """The texts of files that go with the examples. Their format comes from their names."""
    texts = read_texts(paths, replace(options, format=None)) if paths else []
    if paths and not texts:
        raise IllocuteError(f"{', '.join(path_list(paths))}: there are no texts")
    return texts


def with_text(examples: Examples) -> Examples:
    """Without the records that have only a recording."""
    kept = _kept(examples, np.array([bool(text.strip()) for text in examples.texts]))
    if not len(kept):
        file = examples.utterances[0].file if len(examples) else ""
        raise IllocuteError(
            f"{file or 'examples'}: the records have no text; "
            "to learn from recordings, give --kind prosody"
        )
    return kept


def training_examples(
    data: Data, kind: str, scheme: Scheme | None, language: str | None, options: ReadOptions
) -> Examples:
    """The examples that a kind can learn from, under the scheme that its model will have."""
    examples = examples_in(data, scheme, options)
    if kind == "rules" and not scheme and examples.scheme.language == "und":
        # A bundled scheme with these labels has the language and the sentiment step of rules.
        examples = examples_in(data, Scheme.knowing(examples.scheme.names, language), options)
    examples = examples if KINDS[kind].listens else with_text(examples)
    language = language or examples.scheme.language
    return replace(examples, scheme=structs.replace(examples.scheme, language=language))


def _kept(examples: Examples, mask: np.ndarray) -> Examples:
    return replace(examples.select(mask), skipped=examples.skipped + int((~mask).sum()))
