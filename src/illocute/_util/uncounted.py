"""Arrays for compiled code that Numba neither allocates nor counts the references to.

In a call for one short text, that bookkeeping costs as much as the arithmetic. Nothing keeps the
memory of these arrays alive, so they must not be returned to Python.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic(prefer_literal=True)
def on_stack(_: Any, size: Any, dtype: Any) -> Any:
    """`np.empty` for a small, constant size. The array lasts until the function returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None  # Numba then refuses to compile the call
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
        length, step = map(cgutils.intp_t, (size.literal_value, context.get_abi_sizeof(item)))
        data = cgutils.alloca_once(builder, item, size.literal_value)
        return populate_array(array, data, [length], [step], step, None)._getvalue()

    return kind(size, dtype), generate


@intrinsic
def borrowed(_: Any, arrays: Any) -> Any:
    """Nested tuples of arrays and numbers, to use for as long as the caller keeps the originals."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def loan(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, value)
                array.meminfo = array.meminfo.type(None)
                return array._getvalue()
            if isinstance(kind, types.BaseTuple):
                parts = map(loan, kind, cgutils.unpack_tuple(builder, value))
                return context.make_tuple(builder, kind, list(parts))
            return value

        return loan(arrays, *arguments)

    return arrays(arrays), generate
