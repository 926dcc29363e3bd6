"""Ends a command at once on Ctrl-C or SIGTERM, stopping its child processes and removing its half-written files.

No exception is raised, as it would be by default. A KeyboardInterrupt inside a numba kernel becomes a SystemError, and
one elsewhere waits for every thread and pool to finish its work.
"""

import os
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import psutil

_SIGNALS = signal.SIGINT, signal.SIGTERM
_STDERR = 2
_SHOW_CURSOR = b"\x1b[?25h\n"

_staging_folders: set[str] = set()


def exit_on_signals() -> None:
    """Install the handlers. This is not for the server, which drains its sessions first."""
    # Python runs handlers on the main thread, which can be inside one call to torch for minutes. So a thread also
    # waits for the signal's number, which the interpreter writes to this socket at once.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_wait_for_signal, args=[reader], daemon=True).start()
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # A script's background jobs must ignore its Ctrl-C.
            signal.signal(number, lambda received, _: _exit(received))


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A hidden temporary folder in `parent`, which is removed even if a signal ends the command."""
    with tempfile.TemporaryDirectory(dir=parent, prefix=".") as folder:
        _staging_folders.add(folder)
        try:
            yield Path(folder)
        finally:
            _staging_folders.discard(folder)


def _wait_for_signal(reader: socket.socket) -> None:
    while received := reader.recv(1):
        if received[0] in _SIGNALS:
            _exit(received[0])


def _exit(signal_number: int) -> NoReturn:
    """Stop the child processes, remove the staging folders and exit.

    The main thread and the waiting thread may run this together. It takes no lock that the interrupted code could hold.
    """
    try:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.terminate()
        for folder in list(_staging_folders):
            shutil.rmtree(folder, ignore_errors=True)
        if os.isatty(_STDERR):
            os.write(_STDERR, _SHOW_CURSOR)  # A progress bar hides the cursor.
    finally:
        os._exit(128 + signal_number)
