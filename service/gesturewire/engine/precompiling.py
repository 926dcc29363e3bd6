"""Has a child process compile the kernels, since numba's compiler would hold 120 MB for as long as this one runs."""

import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

from gesturewire.engine.engine import Engine
from gesturewire.kernel_cache import KernelCache


def compile_in_child(weights_dir: Path | None) -> None:
    """From now on, the first kernel that is not in the disk cache has a child fill it. Call this before loading."""
    KernelCache.fill = partial(_run_child, weights_dir)


def _run_child(weights_dir: Path | None) -> None:
    # If the child fails, this process compiles for itself, and so meets and reports the same problem.
    command = [sys.executable, "-P", "-m", __name__, weights_dir or ""]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        child.wait()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # The parent writes nothing, so this returns only when it has gone.
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    Engine("hands", "cpu", weights_dir=sys.argv[1])
