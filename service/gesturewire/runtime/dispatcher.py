"""Runs the scheduler's batches on worker threads, and hands their outcomes back to the event loop."""

import asyncio
import atexit
import itertools
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from prometheus_client import Histogram

from gesturewire.engine.result import Outcome
from gesturewire.engine.stream import Frame
from gesturewire.runtime.load import RECENT_S, LoadMeter, MovingRate
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.scheduler import Batch, Scheduler

Answer = Callable[[Outcome | None], None]
"""A callback that runs on the event loop with a frame's outcome, or with None if the frame was dropped."""

_STUCK_S = 30.0
# Checks for a still scene may take this share of the event loop's time, on frames small enough to take a few ms.
_LOOP_SHARE, _LOOP_FRAME_BYTES = 0.1, 256 * 1024


class Dispatcher:
    """A scheduler with a pool of inference threads. Call its methods only on the event loop."""

    def __init__(
        self,
        workers: int,
        max_batch: int,
        full_batch_s: float,
        batch_sizes: Histogram,
        overload: Overload = Overload.SHED,
    ) -> None:
        self.sheds = overload is Overload.SHED
        self.scheduler = Scheduler[Answer](workers, max_batch, self.sheds)
        self._batch_sizes = batch_sizes
        # A plain queue saves about 0.1 ms a batch over an executor's futures and locks.
        self._work: SimpleQueue[tuple[asyncio.AbstractEventLoop, int, Batch[Answer]] | None] = SimpleQueue()
        self._threads = [threading.Thread(target=self._serve, name="inference", daemon=True) for _ in range(workers)]
        for thread in self._threads:
            thread.start()
        self._closed = False
        atexit.register(self._join)  # A thread that is still in native code when Python exits can abort the process.
        self._numbers, self._running_since = itertools.count(), dict[int, float]()
        self.meter, self._loop_use = LoadMeter(workers, full_batch_s), MovingRate(RECENT_S)

    def submit(self, frame: Frame, answer: Answer, queue_limit: int) -> None:
        if outcome := self._outcome_if_still(frame):
            answer(outcome)
        else:
            self.scheduler.add(frame, answer, queue_limit, time.monotonic())
            self._start_batches()

    def is_stuck(self) -> bool:
        return any(time.monotonic() - since > _STUCK_S for since in self._running_since.values())

    def close(self) -> None:
        self._closed = True
        for _ in self._threads:
            self._work.put(None)

    def _join(self) -> None:
        self.close()
        for thread in self._threads:
            thread.join()

    def _outcome_if_still(self, frame: Frame) -> Outcome | None:
        """Check for an unchanged scene on the event loop, since waking a worker would add a quarter to the cost.

        While no batch is running nothing is queued either, so this cannot overtake one of the stream's earlier frames.
        """
        small = isinstance(frame.content, bytes) and len(frame.content) <= _LOOP_FRAME_BYTES
        if self._running_since or not small or self._loop_use.now() > _LOOP_SHARE:
            return None
        began = time.monotonic()
        try:
            return frame.stream.commit_if_still(frame)
        except Exception as failure:
            return failure
        finally:
            self._loop_use.add(time.monotonic() - began)

    def _start_batches(self) -> None:
        while not self._closed and (batch := self.scheduler.next_batch(time.monotonic())):
            self._batch_sizes.observe(len(batch.jobs))
            self._running_since[number := next(self._numbers)] = time.monotonic()
            self._work.put((asyncio.get_running_loop(), number, batch))
        for answer in self.scheduler.take_dropped():
            answer(None)

    def _serve(self) -> None:
        while work := self._work.get():
            self._run(*work)
            del work  # Its frames would otherwise stay in memory until the next batch.

    def _run(self, loop: asyncio.AbstractEventLoop, number: int, batch: Batch[Answer]) -> None:
        try:
            outcomes = batch.process([job.frame for job in batch.jobs])
        except Exception as failure:
            outcomes = [RuntimeError(f"The engine itself failed: {failure!r}") for _ in batch.jobs]
        with suppress(RuntimeError):  # The loop has closed, since the server is stopping.
            loop.call_soon_threadsafe(self._finish, number, batch, outcomes)

    def _finish(self, number: int, batch: Batch[Answer], outcomes: list[Outcome]) -> None:
        self.meter.add_batch(time.monotonic() - self._running_since.pop(number), batch.camera_share)
        self.scheduler.finish(batch, outcomes, time.monotonic())
        for job, outcome in zip(batch.jobs, outcomes, strict=True):
            job.tag(outcome)
        self._start_batches()
