"""A student's answer for one text in a single compiled call.

For one text, passing arrays to the kernels costs more than their work. So here the weights go in as
one object, and the kernels call each other.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba import njit, types
from numba.experimental import structref

from illocute._util.compiling import cached
from illocute._util.uncounted import borrowed, on_stack
from illocute.data.normalisation import tidy
from illocute.data.packed import UNTIDY, survey
from illocute.data.predictions import Predictions
from illocute.features.ngrams import ORDERS, hash_ngrams
from illocute.features.units import MAX_UNITS, cut_into
from illocute.models.decision import decide, group
from illocute.models.scorer import Scorer
from illocute.models.students.student_kernel import fill_windows, forward

DONE, NEEDS_TIDYING, NOT_NUMBERS = range(3)
ROOM = MAX_UNITS + 2
"""The most units that a text has, with its start and its end."""
_NO_GROUPS = np.empty(0, np.int64)


@structref.register
class _BundleType(types.StructRef):
    pass


class _Bundle(structref.StructRefProxy):
    """Any tuple, as one pointer."""


structref.define_proxy(_Bundle, _BundleType, ["content", "owner"])


@cached()
def bundled(content: tuple) -> Any:
    return _Bundle(borrowed(content), content)


class Kernel:
    """A compiled function of a model's arrays, a text's bytes, `find_untidy`, and anything `more`.

    It leaves its answer in the bundle. The lock of the windows guards all that it writes to.
    """

    def __init__(self, function: Any, model: Any, reader: Any, arrays: tuple, more: Any) -> None:
        self._probabilities = np.empty((1, len(model.labels)), np.float32)
        self._indices, self._lock = np.empty(1, np.int32), reader.weights.windows.lock
        reading = reader.vocabulary, reader.weights.windows.filling, reader.tables
        answer = self._probabilities, self._indices
        self._bundle = bundled(((*reading, reader.has_phrases), *answer, *arrays))
        # The entry point skips Numba's look at the types of the arguments.
        self._call = function.compile(tuple(map(numba.typeof, (self._bundle, b"", True, more))))

    def tag(self, model: Any, text: str, more: Any = None) -> Predictions:
        with self._lock:
            # Python knows "utf-32" without looking up a codec, unlike "utf-32-le".
            status = self._call(self._bundle, text.encode("utf-32", "surrogatepass"), True, more)
            if status == NEEDS_TIDYING:
                data = tidy(text).encode("utf-32", "surrogatepass")
                status = self._call(self._bundle, data, False, more)
            if status == NOT_NUMBERS:
                raise model.overflow()
            return Predictions(model.scheme.names, self._probabilities.copy(), self._indices.copy())


class KernelScorer(Scorer):
    """A model whose `kernel` is made when it is first needed, and is left out of its copies."""

    @abstractmethod
    def _new_kernel(self) -> Kernel: ...

    @cached_property
    def kernel(self) -> Kernel:
        return self._new_kernel()

    def _forget_kernel(self) -> None:
        vars(self).pop("kernel", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}


def labeller(
    model: Scorer, student: Any, groups: np.ndarray = _NO_GROUPS, coarse: bool = False
) -> Kernel:
    """It labels by the student's outputs or, if `coarse`, by the sums of their `groups`."""
    finer = np.empty((1, len(student.labels)), np.float32)
    sums = np.empty((1, groups.max(initial=0) + 1), np.float32)
    arrays = student.moves, groups, coarse, finer if coarse else sums
    return Kernel(_label, model, student.reader, arrays, None)


@njit(inline="always")
def read(reader: tuple, data: bytes, find_untidy: bool) -> tuple:
    """The text's ending, units and outputs, or an ending that is UNTIDY."""
    (characters, keys, buckets, longest), filling, tables, has_phrases = reader
    codes = borrowed(np.frombuffer(data, np.uint32))[1:]  # after the byte-order mark
    starts, ends, offsets = on_stack(1, np.int64), on_stack(1, np.int64), on_stack(2, np.int64)
    ends[0], endings, units = len(codes), on_stack(1, np.uint8), on_stack(ROOM, np.uint32)
    survey(codes, starts, ends, endings, find_untidy)
    if endings[0] == UNTIDY:
        return endings, units, np.empty((0, 0), np.float32)
    cut_into(codes, starts, ends, characters, keys, buckets, longest, units, offsets)
    units = units[: offsets[1]]
    fill_windows(units, filling)
    if has_phrases:
        ngrams = hash_ngrams(units, offsets, len(tables.phrases))
    else:
        ngrams = units[:0].reshape(0, ORDERS)
    return endings, units, forward(units, offsets, ngrams, tables)


@cached()
def _label(bundle: Any, data: bytes, find_untidy: bool, _: None) -> int:
    reader, probabilities, indices, moves, groups, coarse, other_level = bundle.content
    endings, _units, logits = read(reader, data, find_untidy)
    if endings[0] == UNTIDY:
        return NEEDS_TIDYING
    fine, sums = (other_level, probabilities) if coarse else (probabilities, other_level)
    if not decide(logits, endings, moves, fine, indices):
        return NOT_NUMBERS
    if len(groups):
        group(fine, indices, groups, sums, not coarse)
    return DONE
