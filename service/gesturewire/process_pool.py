"""A pool of worker processes that never outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Python's resource tracker frees a pool's semaphores after a signal. That is expected, so its warning is turned off.
_QUIET_TRACKER = "ignore:resource_tracker:UserWarning"


class ProcessPool(ProcessPoolExecutor):
    """A process pool whose workers leave Ctrl-C to the parent, and exit when the parent does, even if it is killed."""

    def __init__(self, workers: int, initializer: Callable[[], None] | None = None) -> None:
        if _QUIET_TRACKER not in (filters := os.environ.get("PYTHONWARNINGS", "")):
            os.environ["PYTHONWARNINGS"] = f"{filters},{_QUIET_TRACKER}".lstrip(",")
        super().__init__(workers, multiprocessing.get_context("spawn"), _start_worker, (initializer,))

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if sys.platform == "win32":
            return super().submit(fn, *args, **kwargs)
        # Workers start here and inherit the signal mask, which blocks Ctrl-C during their slow imports.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _start_worker(initializer: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if initializer:
        initializer()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
