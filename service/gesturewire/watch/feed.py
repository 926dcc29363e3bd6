"""Reads one camera on a thread of its own, for ever, and keeps only its last few frames."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from gesturewire.engine.clock import FrameClock
from gesturewire.watch.capture_clock import CaptureClock
from gesturewire.watch.config import CameraConfig
from gesturewire.watch.link import Link
from gesturewire.watch.metrics import CameraMetrics
from gesturewire.watch.sources import Image, Picture, read_camera
from gesturewire_client.frames import SourceError
from gesturewire_client.live import retry_delays

MAX_LAG_S = 2.0
"""A frame that is older than this is dropped."""

_CATCH_UP_S = 3.0  # After this long with only old frames, a new connection is the quickest way back to the present.
_KEPT_FRAMES = 4
_SHORTEST_WAIT_S = 0.1
_BEHIND = (
    "The video fell behind real time. If this repeats, choose a smaller stream, "
    "or set `clock: arrival` for a camera whose timestamps run slow."
)


class Capture(NamedTuple):
    image: Image
    time_ms: float
    """The time since the feed began, by the camera's clock."""
    captured_at: float
    """The moment of capture, on the monotonic clock."""


class Feed:
    def __init__(self, name: str, config: CameraConfig, metrics: CameraMetrics) -> None:
        self.link = Link(name, "source")
        self._config, self._metrics = config, metrics
        self._frames: deque[Capture] = deque(maxlen=_KEPT_FRAMES)
        self._arrived, self._stopped = asyncio.Event(), threading.Event()
        self._began, self._pictures = time.monotonic(), 0
        self._taking: tuple[FrameClock, Callable[[Image], Image]] | None = None

    def take(self, fps: float, prepare: Callable[[Image], Image] = lambda image: image) -> None:
        """Keep frames at this rate from now on. `prepare` runs on the camera's thread."""
        self._taking = FrameClock(fps), prepare

    async def run(self) -> None:
        # The thread is a daemon, since a read from a camera cannot be interrupted.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        try:
            await asyncio.Future()
        finally:
            self._stopped.set()

    async def next(self) -> Capture:
        """The oldest frame that is still fresh."""
        while True:
            while not self._frames:
                self._arrived.clear()
                await self._arrived.wait()
            capture = self._frames.popleft()
            if time.monotonic() - capture.captured_at <= MAX_LAG_S:
                return capture
            self._metrics.frames["dropped"].inc()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        delays = retry_delays()
        while not self._stopped.is_set():
            self._pictures = 0
            try:
                self._read_connection(loop)
            except Exception as error:  # Only our own messages are known to hold no part of the address.
                self._metrics.failures.inc()
                known = isinstance(error, SourceError)
                self.link.fail(str(error) if known else f"Reading the camera failed: {type(error).__name__}.")
            delays = retry_delays() if self._pictures else delays
            self._stopped.wait(max(next(delays), _SHORTEST_WAIT_S))

    def _read_connection(self, loop: asyncio.AbstractEventLoop) -> None:
        clock, behind_since, cpu_s = CaptureClock(), None, time.thread_time()
        with closing(read_camera(self._config.source)) as pictures:
            for picture in pictures:
                if self._stopped.is_set():
                    return
                self._metrics.video_cpu["decode"].inc(time.thread_time() - cpu_s)
                self._pictures += 1
                self.link.work()
                now, timestamp_s = time.monotonic(), picture.timestamp_s if self._config.clock == "camera" else None
                time_s, captured_at = (now, now) if timestamp_s is None else clock.place(timestamp_s, now)
                if now - captured_at <= MAX_LAG_S:
                    behind_since = None
                    self._offer(picture, round(1000 * (time_s - self._began), 2), captured_at, loop)
                elif now - (behind_since := behind_since or now) > _CATCH_UP_S:
                    raise SourceError(_BEHIND)
                else:
                    self._metrics.frames["dropped"].inc()
                cpu_s = time.thread_time()
        if self._pictures != 1:  # A snapshot URL gives one picture each time.
            raise SourceError("The camera ended its stream.")

    def _offer(self, picture: Picture, time_ms: float, captured_at: float, loop: asyncio.AbstractEventLoop) -> None:
        if not ((taking := self._taking) and taking[0].admit(time_ms)):
            self._metrics.frames["skipped"].inc()
            return
        cpu_s = time.thread_time()
        capture = Capture(taking[1](picture.image()), time_ms, captured_at)
        self._metrics.video_cpu["convert"].inc(time.thread_time() - cpu_s)
        self._metrics.frames["dropped"].inc(len(self._frames) == _KEPT_FRAMES)
        self._frames.append(capture)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(self._arrived.set)
