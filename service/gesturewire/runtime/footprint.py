"""Keeps a long-running process's memory small. These change the whole process, so `Engine` leaves them alone."""

import ctypes
import platform
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def skip_model_converter() -> None:
    """Have OpenVINO import without its optional model converter, which takes about 5 MB and is never used here."""
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]


def return_free_memory() -> None:
    """Return freed heap memory to the system. glibc would keep it, and it would count against a container's limit."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@contextmanager
def freeing_locals() -> Iterator[None]:
    """Have an error that leaves the block let go of the locals in its traceback, and of an error that it has replaced.

    A task or a future among those refers back to the error. That cycle would keep whole frames or bodies in memory
    until the next full garbage collection.
    """
    try:
        yield
    except Exception as error:
        traceback.clear_frames(error.__traceback__)
        if error.__suppress_context__:
            error.__context__ = None
        raise
