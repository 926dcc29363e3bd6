"""Keeps a long-running process's memory small. These change the whole process, so `Engine` leaves them alone."""

import ctypes
import platform
import sys

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def skip_model_converter() -> None:
    """Have OpenVINO import without its optional model converter, which takes about 5 MB and is never used here."""
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]


def return_free_memory() -> None:
    """Return freed heap memory to the system. glibc would keep it, and it would count against a container's limit."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
