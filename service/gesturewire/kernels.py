"""Compiles the per-frame arithmetic with numba. On arrays this small, numpy's time is nearly all call overhead."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from gesturewire.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """A decorator that compiles a function with numba and caches the result on disk.

    Call the function with one type and layout of arguments only: another is compiled afresh, which stalls every stream.
    The cache is invalidated only when the function's own file changes, so it must use nothing from our other files.
    """
    dispatcher = numba.njit(function, error_model="numpy")
    with suppress(RuntimeError):  # No folder is writable, so each start compiles.
        dispatcher._cache = KernelCache(function)  # This is all that `cache=True` does, with numba's own class.
    return cast(_Function, dispatcher)
