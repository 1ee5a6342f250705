"""The one way in which brain kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk unless the install and the home folder are read-only.

    Sums keep the order in which they are written (no fastmath), so the batch changes no bit.
    """
    compiled = numba.njit(function, error_model="numpy")
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
