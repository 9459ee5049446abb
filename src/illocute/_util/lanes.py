"""Vectors of 16-bit integers for compiled code. They stay in registers across a loop.

A plain loop over channels stores and reloads its running values at every step. No bounds are
checked here, not even under NUMBA_BOUNDSCHECK.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

COUNT = 64
CACHE_LINE = 64
_SHORTS = ir.VectorType(ir.IntType(16), COUNT)


def aligned(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no row straddles more lines than it must."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def padded(array: np.ndarray, multiple: int = COUNT) -> np.ndarray:
    """An aligned copy, with zeros that make its last axis a multiple of this."""
    *others, size = array.shape
    copy = aligned((*others, size + -size % multiple), array.dtype)
    copy[..., :size] = array
    return copy


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _SHORTS)


_LANES = LanesType()


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    """To the vector that starts at this item of a contiguous array, counted as if it were flat."""
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(
        item, ir.VectorType(context.get_data_type(kind.dtype), COUNT).as_pointer()
    )


@intrinsic
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_: _SHORTS(None)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """From an array of 8 or 16 bits."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.sext(
            builder.load(_pointer(context, builder, array, *arguments), align=1), _SHORTS
        )

    return _LANES(array, types.uint64), generate


@intrinsic
def add(_: Any, one: Any, other: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, pair: builder.add(*pair)


@intrinsic
def maximum(_: Any, one: Any, other: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, pair: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *pair), *pair)

    return _LANES(_LANES, _LANES), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Into an array of floats or of 16 bits."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place, values = _pointer(context, builder, array, *arguments[:2]), arguments[2]
        if array.dtype == types.float32:
            values = builder.sitofp(values, ir.VectorType(ir.FloatType(), COUNT))
        builder.store(values, place, align=1)

    return types.void(array, types.uint64, _LANES), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring this item's cache line from memory."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        address = builder.bitcast(_pointer(context, builder, array, *arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, word(0), word(2), word(1)])

    return types.void(array, types.uint64), generate
