"""A dense layer whose result for a row is the same in any batch, which BLAS does not promise.

It is written in LLVM because plain Numba loops take 2.7 times as long on a dialogue model's layers.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from illocute._util.compiling import cached
from illocute._util.lanes import padded

LANES = 16
BLOCK = 32
"""Rows to work on at a time: few enough to stay in the fastest cache."""
_MATRIX = (types.float32, 2, "C")


def widened(layer: np.ndarray) -> np.ndarray:
    """The layer with columns of zeros added, up to the width that `dense` needs."""
    return padded(layer, LANES)


@cached(nogil=True)
def dense(inputs: np.ndarray, layer: np.ndarray, outputs: np.ndarray, rows: int) -> None:
    """Fill the start of some rows of `outputs`. The last row of the widened `layer` is its bias."""
    depth, width = len(layer) - 1, layer.shape[1]
    if (  # not even NUMBA_BOUNDSCHECK sees into `_tile`
        not 0 <= depth <= inputs.shape[1]
        or width % LANES
        or width > outputs.shape[1]
        or rows > min(len(inputs), len(outputs))
    ):
        raise IndexError("the arrays of a dense layer do not fit each other")
    whole, last = rows - rows % 4, width - LANES
    for at in range(0, width, LANES):
        for row in range(0, whole, 4):
            _tile(inputs, layer, outputs, (row, row + 1, row + 2, row + 3), (at,))
    for row in range(whole, rows):
        for at in range(0, width, 4 * LANES):
            more = min(at + LANES, last), min(at + 2 * LANES, last), min(at + 3 * LANES, last)
            _tile(inputs, layer, outputs, (row,), (at, *more))


@intrinsic
def _tile(_: Any, *operands: Any) -> Any:
    """Sum some rows by some runs of LANES columns in vector registers, unlike any plain loop."""
    if any((array.dtype, array.ndim, array.layout) != _MATRIX for array in operands[:3]):
        return None  # Numba then refuses to compile the call
    vector = ir.VectorType(ir.FloatType(), LANES)
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds, (*arrays, rows, columns) = (
            signature.args[0],
            cgutils.unpack_tuple(builder, *arguments),
        )
        inputs, layer, outputs = (
            (kind, context.make_array(kind)(context, builder, array))
            for kind, array in zip(kinds, arrays, strict=False)
        )

        def at(array: Any, row: Any, column: Any, kind: Any = vector) -> Any:
            place = cgutils.get_item_pointer(context, builder, *array, [row, column])
            return builder.bitcast(place, kind.as_pointer())

        tile = list(product(*(cgutils.unpack_tuple(builder, x) for x in (rows, columns))))
        depth = builder.sub(builder.extract_value(layer[1].shape, 0), cgutils.intp_t(1))
        biases = (builder.load(at(layer, depth, column), align=4) for _, column in tile)
        sums = [cgutils.alloca_once_value(builder, bias) for bias in biases]
        with cgutils.for_range(builder, depth) as loop:
            for (row, column), total in zip(tile, sums, strict=True):
                weights = builder.load(at(layer, loop.index, column), align=4)
                value = builder.load(at(inputs, row, loop.index, vector.element))
                lane = builder.insert_element(vector(None), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(lane, lane, zeros)
                term = builder.fmul(spread, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for (row, column), total in zip(tile, sums, strict=True):
            builder.store(builder.load(total), at(outputs, row, column), align=4)

    return types.void(types.StarArgTuple.from_types(operands)), generate
