"""The one way in which brain kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache


class _MendingCache(FunctionCache):
    """Compiles again where numba's own cache would fail on a damaged file."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            return self.flush()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba, cached on disk unless the install and the home folder are read-only.

    Sums keep the order in which they are written (no fastmath), so the batch changes no bit.
    """
    compiled = numba.njit(function, error_model="numpy")
    with contextlib.suppress(RuntimeError):
        cast(Any, compiled)._cache = _MendingCache(function)
    return cast(Function, compiled)
