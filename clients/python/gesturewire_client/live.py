"""Keeps reading a camera or a network stream, so that the frame on offer is always the newest."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Self

from gesturewire_client.protocol import Modality
from gesturewire_client.sources import SourceError, SourceFrame, read_frames

log = logging.getLogger(__name__)


def retry_delays() -> Iterator[float]:
    """At once, then backing off to ten seconds. Jitter keeps a restarted server's clients from arriving together."""
    yield 0
    delay = 0.25
    while True:
        yield delay * random.uniform(0.5, 1)
        delay = min(2 * delay, 10)


class LiveFeed:
    def __init__(self, source: str, fps: float | None, modality: Modality = Modality.COLOUR) -> None:
        self._source, self._fps, self._modality = source, fps, modality
        self._stopped = threading.Event()
        self._fresh = asyncio.Event()
        self._latest: tuple[SourceFrame, float] | Exception

    async def __aenter__(self) -> Self:
        # A daemon, since a read from a camera cannot be interrupted.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopped.set()

    async def newest(self) -> tuple[SourceFrame, float]:
        """A frame that has not been returned before, and the `time.monotonic()` at which it was read."""
        await self._fresh.wait()
        if isinstance(self._latest, Exception):
            raise self._latest
        self._fresh.clear()
        return self._latest

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        def offer(latest: tuple[SourceFrame, float] | Exception) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._store, latest)

        delays: Iterator[float] | None = None
        while not self._stopped.wait(max(next(delays), 0.1) if delays else 0):
            try:
                with closing(read_frames(self._source, self._fps, self._modality)) as frames:
                    for frame in frames:
                        if self._stopped.is_set():
                            return
                        delays = retry_delays()
                        offer((frame, time.monotonic()))
            except Exception as error:
                # A source that never worked is a mistake to report, not an outage to wait out.
                if delays is None or not isinstance(error, SourceError):
                    offer(error)
                    return
                log.warning("%s Reconnecting.", error)

    def _store(self, latest: tuple[SourceFrame, float] | Exception) -> None:
        self._latest = latest
        self._fresh.set()
