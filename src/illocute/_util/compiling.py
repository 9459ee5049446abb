"""Compiling the inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit(cache=True)`, which alone fails where it can write no cache.

    That is so if the package and the user's home are both read-only, as in many containers.
    The function is then compiled anew in each process.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(**options)(function)
        with suppress(RuntimeError, AttributeError):  # the second, under NUMBA_DISABLE_JIT
            compiled.enable_caching()
        return compiled

    return decorate
