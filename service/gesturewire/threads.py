"""Turns off the libraries' own thread pools, in a process that keeps every core busy by itself."""

import cv2
from threadpoolctl import threadpool_limits


def disable_library_threads() -> None:
    """Limit OpenCV and BLAS to one thread. Batches already run on every core, so more threads would only contend."""
    cv2.setNumThreads(1)
    threadpool_limits(1, user_api="blas")
