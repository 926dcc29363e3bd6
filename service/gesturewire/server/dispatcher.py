"""Runs the scheduler's batches on worker threads, and hands their outcomes back to the event loop."""

import asyncio
import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import Histogram

from gesturewire.engine.result import Outcome
from gesturewire.engine.scheduler import Batch, Scheduler
from gesturewire.engine.stream import Frame
from gesturewire.server.load import LoadMeter

Answer = Callable[[Outcome | None], None]
"""A callback that runs on the event loop with a frame's outcome, or with None if the frame was dropped."""

_STUCK_S = 30.0


class Dispatcher:
    """A scheduler with a pool of inference threads. Call its methods only on the event loop."""

    def __init__(self, workers: int, max_batch: int, full_batch_s: float, batch_sizes: Histogram) -> None:
        self.scheduler = Scheduler[Answer](workers, max_batch)
        self._batch_sizes = batch_sizes
        self._pool, self._closed = ThreadPoolExecutor(workers, "inference"), False
        self._numbers, self._running_since = itertools.count(), dict[int, float]()
        self.meter = LoadMeter(workers, full_batch_s)

    def submit(self, frame: Frame, answer: Answer, queue_limit: int) -> None:
        self.scheduler.add(frame, answer, queue_limit, time.monotonic())
        self._start_batches()

    def is_stuck(self) -> bool:
        return any(time.monotonic() - since > _STUCK_S for since in self._running_since.values())

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False)

    def _start_batches(self) -> None:
        while not self._closed and (batch := self.scheduler.next_batch(time.monotonic())):
            self._batch_sizes.observe(len(batch.jobs))
            self._running_since[number := next(self._numbers)] = time.monotonic()
            # asyncio's run_in_executor would cost another turn of the loop for each batch.
            self._pool.submit(self._run, asyncio.get_running_loop(), number, batch)
        for answer in self.scheduler.take_dropped():
            answer(None)

    def _run(self, loop: asyncio.AbstractEventLoop, number: int, batch: Batch[Answer]) -> None:
        try:
            outcomes = batch.process([job.frame for job in batch.jobs])
        except Exception as failure:
            outcomes = [RuntimeError(f"The engine itself failed: {failure!r}") for _ in batch.jobs]
        loop.call_soon_threadsafe(self._finish, number, batch, outcomes)

    def _finish(self, number: int, batch: Batch[Answer], outcomes: list[Outcome]) -> None:
        self.meter.add_batch(time.monotonic() - self._running_since.pop(number), batch.camera_share)
        self.scheduler.finish(batch, outcomes, time.monotonic())
        for job, outcome in zip(batch.jobs, outcomes, strict=True):
            job.tag(outcome)
        self._start_batches()
