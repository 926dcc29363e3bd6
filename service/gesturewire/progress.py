"""Shows how far a long job is: as a bar on a terminal, and as occasional lines in a log."""

import logging
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

_FIRST_LINE_AFTER_S, _LINE_EVERY_S = 2, 15

log = logging.getLogger(__name__)


def with_bar(items: Iterable[T], title: str, total: int, shown: bool = True) -> Iterator[T]:
    """Yield the items, and report progress on standard error if `shown`."""
    console = Console(stderr=True)
    if not shown:
        yield from items
    elif console.is_interactive:
        yield from track(items, title, total, console=console, transient=True)
    else:
        yield from _with_log_lines(items, title, total)


def _with_log_lines(items: Iterable[T], title: str, total: int) -> Iterator[T]:
    """Yield the items and log the progress. A thread writes the lines, because one item can take minutes."""
    done, finished = 0, threading.Event()

    def report() -> None:
        delay_s = _FIRST_LINE_AFTER_S
        while not finished.wait(delay_s):
            log.info("%s: %d of %d done", title, done, total)
            delay_s = _LINE_EVERY_S

    threading.Thread(target=report, daemon=True).start()
    try:
        for item in items:
            yield item
            done += 1
    finally:
        finished.set()
