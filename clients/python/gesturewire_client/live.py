"""Keeps reading a camera or a network stream, so that the frame on offer is always the newest."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Self

from gesturewire_client.frames import Source, SourceError, SourceFrame

log = logging.getLogger(__name__)


def retry_delays() -> Iterator[float]:
    """Yield waits that back off from none to ten seconds, with jitter so that clients do not all return together."""
    yield 0
    delay = 0.25
    while True:
        yield delay * random.uniform(0.5, 1)
        delay = min(2 * delay, 10)


class LiveFeed:
    """The newest frame of a live source, which a thread reads and opens again with `reopen` whenever it ends."""

    def __init__(self, source: Source, reopen: Callable[[], Source]) -> None:
        self._source, self._reopen = source, reopen
        self._stopped = threading.Event()
        self._fresh = asyncio.Event()
        self._latest: tuple[SourceFrame, float] | Exception

    async def __aenter__(self) -> Self:
        # The thread is a daemon, since a read from a camera cannot be interrupted.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopped.set()

    async def newest(self) -> tuple[SourceFrame, float]:
        """Wait for a frame that is new. Return it and the `time.monotonic()` at which it was read."""
        await self._fresh.wait()
        if isinstance(self._latest, Exception):
            raise self._latest
        self._fresh.clear()
        return self._latest

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        def offer(latest: tuple[SourceFrame, float] | Exception) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._store, latest)

        delays: Iterator[float] | None = None
        last: tuple[SourceFrame, float] | None = None
        while True:
            try:
                with closing((self._reopen() if delays else self._source).frames) as frames:
                    offset_ms = None
                    for frame in frames:
                        if self._stopped.is_set():
                            return
                        now = time.monotonic()
                        if offset_ms is None:  # Each connection counts from 0, but the session's time must run on.
                            offset_ms = last[0].time_ms + 1000 * (now - last[1]) if last else 0
                        delays, last = retry_delays(), (replace(frame, time_ms=frame.time_ms + offset_ms), now)
                        offer(last)
            except Exception as error:
                # A source that never worked is a mistake to report, not an outage to wait out.
                if delays is None or not isinstance(error, SourceError):
                    offer(error)
                    return
                log.warning("%s Reconnecting.", error)
            if delays is None or self._stopped.wait(max(next(delays), 0.1)):
                return

    def _store(self, latest: tuple[SourceFrame, float] | Exception) -> None:
        self._latest = latest
        self._fresh.set()
