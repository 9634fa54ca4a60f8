"""The one way that numeric loops are compiled: cached on disk, free of the GIL, and with no reordering of sums."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def specialised[Function: Callable[..., Any]](function: Function, *arguments: Any) -> Function:
    """A compiled function for arguments of exactly these types, which it then no longer checks on each call."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))
