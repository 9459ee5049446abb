"""Compiling the inner loops."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _RenewableCache(FunctionCache):
    """An upgrade leaves the old cache in place, and its index may name classes that are gone."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs: a quarter of our start-up."""
        rtsys.initialize(context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (AttributeError, ImportError, EOFError, pickle.UnpicklingError):
            self.flush()
            return None


def cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit(cache=True)`, which alone fails where it can write no cache.

    That is so if the package and the user's home are both read-only, as in many containers.
    The function is then compiled anew in each process.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(**options)(function)
        with suppress(RuntimeError):
            compiled._cache = _RenewableCache(function)
        return compiled

    return decorate
