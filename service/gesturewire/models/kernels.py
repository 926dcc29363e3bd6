"""Compiles the arithmetic that runs for every frame. On arrays this small, numpy's time is nearly all in its calls."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Call it with one type and layout of arguments only: another is compiled afresh, which stalls every stream.

    The copy on disk is renewed only when the function's own file changes, so it must use nothing from our other files.
    """
    try:
        return cast(_Function, numba.njit(function, error_model="numpy", cache=True))
    except RuntimeError:  # no folder is writable, so each start compiles
        return cast(_Function, numba.njit(function, error_model="numpy"))
