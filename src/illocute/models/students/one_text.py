"""A student's answer for one text in a single compiled call.

For one text, passing arrays to the kernels costs more than their work. So here the weights go in as
one object, and the kernels call each other.
"""

from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba import njit, types
from numba.experimental import structref

from illocute._util.compiling import cached
from illocute.data.normalisation import tidy
from illocute.data.packed import UNTIDY, survey
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterances
from illocute.features.ngrams import ORDERS, hash_ngrams
from illocute.features.units import MAX_UNITS, cut_into
from illocute.models.decision import decide, group
from illocute.models.students.student_kernel import forward

DONE, NEEDS_TIDYING, NEEDS_WINDOWS, NOT_NUMBERS = range(4)
_NO_GROUPS = np.empty(0, np.int64)


@structref.register
class _BundleType(types.StructRef):
    pass


class _Bundle(structref.StructRefProxy):
    """Any tuple, as one pointer."""


structref.define_proxy(_Bundle, _BundleType, ["content"])


@cached()
def _bundled(content: tuple) -> Any:
    return _Bundle(content)


class Kernel:
    """A compiled function of a reader's arrays and others, a text's bytes, and more arguments."""

    def __init__(self, function: Any, reader: Any, arrays: tuple, example: tuple) -> None:
        self._reader = reader
        self._bundle = _bundled(((reader.vocabulary, reader.tables, reader.has_phrases), *arrays))
        # The entry point skips Numba's look at the types of the arguments.
        self._call = function.compile(tuple(map(numba.typeof, (self._bundle, b"", True, *example))))

    def __call__(self, text: str, *arguments: Any) -> bool:
        """Whether the model's scores were numbers."""
        data = text.encode("utf-32-le", "surrogatepass")
        status = self._call(self._bundle, data, True, *arguments)
        if status == NEEDS_TIDYING:
            data = tidy(text).encode("utf-32-le", "surrogatepass")
            status = self._call(self._bundle, data, False, *arguments)
        if status == NEEDS_WINDOWS:
            self._reader.weights.windows.fill(
                self._reader.vocabulary.cut(Utterances([text]).packed)[0]
            )
            status = self._call(self._bundle, data, False, *arguments)
        return status == DONE


class OneText:
    """Labels a text by a reader's outputs or, if `coarse`, by the sums of their `groups`."""

    def __init__(
        self, reader: Any, moves: np.ndarray, groups: np.ndarray = _NO_GROUPS, coarse: bool = False
    ) -> None:
        self._reader, self._arrays = reader, (moves, groups, coarse)

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self._reader, *self._arrays)

    def of(self, reader: Any) -> "OneText":
        return OneText(reader, *self._arrays)

    @cached_property
    def _kernel(self) -> Kernel:
        example = np.empty((1, 1), np.float32), np.empty(1, np.int32)
        return Kernel(_label, self._reader, self._arrays, example)

    def __call__(self, model: Any, text: str) -> Predictions:
        names = model.scheme.names
        probabilities, indices = np.empty((1, len(names)), np.float32), np.empty(1, np.int32)
        if not self._kernel(text, probabilities, indices):
            raise model.overflow()
        return Predictions(names, probabilities, indices)


@njit(inline="always")
def read(reader: tuple, data: bytes, find_untidy: bool) -> tuple:
    """The status, and the text's ending, units and outputs."""
    (characters, keys, buckets, longest), tables, has_phrases = reader
    codes, numbers = np.frombuffer(data, np.uint32), np.empty(4, np.int64)
    starts, ends, offsets, endings = numbers[:1], numbers[1:2], numbers[2:], np.empty(1, np.uint8)
    ends[0], units = len(codes), np.empty(MAX_UNITS + 2, np.uint32)
    survey(codes, starts, ends, endings, find_untidy)
    if endings[0] == UNTIDY:
        return NEEDS_TIDYING, endings, units, np.empty((0, 0), np.float32)
    cut_into(codes, starts, ends, characters, keys, buckets, longest, units, offsets)
    units = units[: offsets[1]]
    if has_phrases:
        ngrams = hash_ngrams(units, offsets, len(tables.phrases))
    else:
        ngrams = units[:0].reshape(0, ORDERS)
    outputs = forward(units, offsets, ngrams, tables)
    return DONE if len(outputs) else NEEDS_WINDOWS, endings, units, outputs


@cached()
def _label(
    bundle: Any, data: bytes, find_untidy: bool, probabilities: np.ndarray, indices: np.ndarray
) -> int:
    reader, moves, groups, coarse = bundle.content
    status, endings, _, logits = read(reader, data, find_untidy)
    if status != DONE:
        return status
    fine = np.empty_like(logits) if coarse else probabilities
    if not decide(logits, endings, moves, fine, indices):
        return NOT_NUMBERS
    if len(groups):
        sums = probabilities if coarse else np.empty((1, groups.max() + 1), np.float32)
        group(fine, indices, groups, sums, not coarse)
    return DONE
