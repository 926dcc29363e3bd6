"""A progress bar on a terminal, and nothing in a log."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def with_bar(items: Iterable[T], title: str, total: int, shown: bool = True) -> Iterator[T]:
    console = Console(stderr=True)
    yield from track(items, title, total, console=console, transient=True, disable=not (shown and console.is_terminal))
