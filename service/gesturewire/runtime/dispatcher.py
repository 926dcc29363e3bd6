"""Runs the scheduler's batches on worker threads, and hands their outcomes back to the event loop."""

import asyncio
import atexit
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue

from gesturewire.backends import may_wait
from gesturewire.engine.result import Outcome
from gesturewire.engine.stream import Frame
from gesturewire.perception.image_headers import is_costly_to_decode
from gesturewire.runtime.load import RECENT_S, MovingRate
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.scheduler import Batch, Job, Queue, Scheduler
from gesturewire.runtime.workers import Workers

Clock = Callable[[], float]

_STUCK_S = 30.0
# Checks for a still scene may take this share of the event loop's time, on frames small enough to take a few ms.
_LOOP_SHARE, _LOOP_FRAME_BYTES = 0.1, 256 * 1024


class Dispatcher:
    """A scheduler with a pool of threads. Call its methods only on the event loop, where it also answers jobs.

    Without `workers` it uses one core. `count_batch` is told the size of each batch of frames.
    """

    def __init__(
        self,
        workers: Workers | None,
        overload: Overload,
        count_batch: Callable[[int], None] = lambda _: None,
        clock: Clock = time.monotonic,
    ) -> None:
        self._workers = workers = workers or Workers()
        self.scheduler = Scheduler(workers, overload)
        self.overload, self.clock, self._count_batch = overload, clock, count_batch
        self._loop_use = MovingRate(RECENT_S)
        self._loop_cpu_s: float | None = None
        self._closed = False
        # A plain queue saves about 0.1 ms a batch over an executor's futures and locks.
        self._work: SimpleQueue[tuple[asyncio.AbstractEventLoop, Batch] | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._serve, name="inference", daemon=True) for _ in range(workers.most_threads)
        ]
        for thread in self._threads:
            thread.start()
        atexit.register(self._join)  # A thread that is still in native code when Python exits can abort the process.

    def submit_frame(self, queue: Queue, frame: Frame, answer: Callable[[Outcome | None], None], limit: int) -> None:
        """`answer` gets the frame's outcome, or None if it is dropped."""
        if outcome := self._outcome_if_still(frame):
            answer(outcome)
            return
        looks_costly = isinstance(frame.content, bytes) and is_costly_to_decode(frame.content)
        self.scheduler.add(queue, Job(frame, answer, self.clock(), looks_costly, frame.modality), limit)
        self._start_batches()

    def submit_call(self, queue: Queue, function: Callable[[], None]) -> None:
        """Run a function that reports its own result."""
        self.scheduler.add(queue, Job(function, lambda _: None, self.clock()))
        self._start_batches()

    def is_stuck(self) -> bool:
        return any(self.clock() - batch.started_at > _STUCK_S for batch in self.scheduler.running)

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
        began = self.clock()
        small = isinstance(frame.content, bytes) and len(frame.content) <= _LOOP_FRAME_BYTES
        if self.scheduler.running or not small or self._loop_use.at(began) > _LOOP_SHARE:
            return None
        try:
            return frame.stream.commit_if_still(frame)
        except Exception as failure:
            return failure
        finally:
            now = self.clock()
            self._loop_use.add(now - began, now)

    def _start_batches(self) -> None:
        while not self._closed and (batch := self.scheduler.next_batch(self.clock())):
            if isinstance(batch.jobs[0].work, Frame):
                self._count_batch(len(batch.jobs))
            self._work.put((asyncio.get_running_loop(), batch))
        for job in self.scheduler.take_dropped():
            job.answer(None)

    def _serve(self) -> None:
        while work := self._work.get():
            self._run(*work)
            del work  # Its frames would otherwise stay in memory until the next batch.

    def _run(self, loop: asyncio.AbstractEventLoop, batch: Batch) -> None:
        began_s = time.thread_time()
        may_wait.set(batch.foreground and self._workers.share_a_batcher)
        try:
            outcomes = batch.queues[0].process([job.work for job in batch.jobs])
        except Exception as failure:
            outcomes = [RuntimeError(f"The engine itself failed: {failure!r}") for _ in batch.jobs]
        with suppress(RuntimeError):  # The loop has closed, since the process is stopping.
            loop.call_soon_threadsafe(self._finish, batch, outcomes, time.thread_time() - began_s)

    def _finish(self, batch: Batch, outcomes: Sequence[object], cpu_s: float) -> None:
        before_s, self._loop_cpu_s = self._loop_cpu_s, time.thread_time()
        self.scheduler.finish(batch, outcomes, self.clock(), cpu_s, self._loop_cpu_s - (before_s or self._loop_cpu_s))
        for job, outcome in zip(batch.jobs, outcomes, strict=True):
            job.answer(outcome)
        self._start_batches()
