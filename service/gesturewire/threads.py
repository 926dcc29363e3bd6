"""Turns off the libraries' own thread pools, in a process that keeps every core busy by itself."""

import cv2
from threadpoolctl import threadpool_limits


def disable_library_threads() -> None:
    """Frames run side by side with a core each, and a library's threads would only spin against that."""
    cv2.setNumThreads(1)
    threadpool_limits(1, user_api="blas")
