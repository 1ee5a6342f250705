"""The one way in which world and creature kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk where some folder can be written.

    The cache only notices edits to the kernel's own file and freezes globals, so a kernel calls
    only kernels of its own file and takes settings as arguments.
    """
    try:
        return cast(Function, njit(function, cache=True, error_model="numpy"))
    except RuntimeError:
        return cast(Function, njit(function, error_model="numpy"))
