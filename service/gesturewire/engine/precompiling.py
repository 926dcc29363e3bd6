"""Has a child process compile the kernels, since numba's compiler would hold 120 MB for as long as this one runs."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from gesturewire.engine.engine import Engine
from gesturewire.kernels import before_first_compilation

_POLL_S = 0.1


def compile_in_child(weights_dir: Path | None) -> None:
    """From now on, the first kernel that is not in the disk cache has a child fill it. Call this before loading."""
    before_first_compilation(partial(_run_child, weights_dir))


def _run_child(weights_dir: Path | None) -> None:
    # If the child fails, this process compiles for itself, and so meets and reports the same problem.
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), weights_dir or ""]
    subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _exit_with(parent: psutil.Process) -> None:
    # Reading a pipe from the parent would also show its end. But on Windows a waiting read blocks every other use of
    # that pipe, and Python hangs as it starts if it has inherited one (https://github.com/python/cpython/issues/78961).
    with suppress(psutil.NoSuchProcess):
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_S)
    os._exit(1)


if __name__ == "__main__":
    parent_id, weights_dir = sys.argv[1:]
    threading.Thread(target=_exit_with, args=[psutil.Process(int(parent_id))], daemon=True).start()
    Engine("hands", "cpu", weights_dir=weights_dir)
