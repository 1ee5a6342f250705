"""The one way in which world and creature kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, cast

from numba import njit
from numba.core.caching import FunctionCache


class _MendingCache(FunctionCache):
    """Compiles again where numba's own cache would fail on a damaged file."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            return self.flush()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba, cached on disk where some folder can be written.

    The cache only notices edits to the kernel's own file and freezes globals, so a kernel calls
    only kernels of its own file and takes settings as arguments.
    """
    compiled = njit(function, error_model="numpy")
    with contextlib.suppress(RuntimeError):
        cast(Any, compiled)._cache = _MendingCache(function)
    return cast(Function, compiled)
