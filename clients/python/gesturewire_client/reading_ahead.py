"""Decodes a file's next frames while the present one is being recognised."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterator
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

from gesturewire_client.frames import TimedImage

_FRAMES_AHEAD = 4  # At 60 frames a second, this reaches the next frame that the default model uses.

T = TypeVar("T")

Reader = Callable[[Callable[[], TimedImage | None]], Awaitable[TimedImage | None]]
"""It calls functions off the event loop, one at a time and in order."""


async def read_ahead(frames: Iterator[TimedImage], call: Reader) -> AsyncGenerator[TimedImage, None]:
    """Yield the frames. An error in reading is raised in its place among them."""

    def read_next() -> asyncio.Future[TimedImage | None]:
        return asyncio.ensure_future(call(partial(next, frames, None)))

    pending = deque(read_next() for _ in range(_FRAMES_AHEAD))
    try:
        while frame := await pending.popleft():
            pending.append(read_next())
            yield frame
    finally:
        for reading in pending:
            reading.cancel()


def read_ahead_in_thread(frames: Iterator[T]) -> Generator[T, None, None]:
    """The same for a caller with no event loop."""
    reading = _Reading(frames)
    try:
        while True:
            reading.join()
            ready, has_ended = reading, len(reading.frames) < _FRAMES_AHEAD
            if not has_ended:
                reading = _Reading(frames)
            yield from ready.frames
            if ready.error:
                raise ready.error
            if has_ended:
                return
    finally:
        reading.join()


class _Reading(threading.Thread, Generic[T]):
    """Reads a few frames and ends, so that a reader which is dropped part way leaves no thread waiting."""

    def __init__(self, source: Iterator[T]) -> None:
        super().__init__(name="reading")
        self._source, self.frames = source, list[T]()
        self.error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            for frame in islice(self._source, _FRAMES_AHEAD):
                self.frames.append(frame)
        except Exception as error:
            self.error = error
