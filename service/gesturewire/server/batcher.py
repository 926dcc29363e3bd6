"""The only bridge from asyncio to `Recognizer.step`."""

import asyncio
import math
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from gesturewire.engine.engine import Frame, Outcome, Recognizer
from gesturewire.engine.stream import GestureStream
from gesturewire.server.metrics import Metrics

_LOW_PRIORITY_TURN = 8  # one batch in this many: a file can wait behind cameras, but not for ever
_CAMERAS_GONE_S = 1.0
_STUCK_S = 30.0
_LOAD_MEMORY_S = 10.0


@dataclass(slots=True, eq=False)
class _Job:
    session: GestureStream
    frame: Frame
    since: float = field(default_factory=time.monotonic)
    outcome: asyncio.Future[Outcome] = field(default_factory=asyncio.Future)


class Batcher:
    """Starts a batch as soon as a worker is free, so batches form only from frames that had to wait anyway."""

    def __init__(self, workers: int, max_batch: int, metrics: Metrics) -> None:
        self._workers, self._max_batch, self._metrics = workers, max_batch, metrics
        self._pool = ThreadPoolExecutor(workers, "inference")
        self._waiting: dict[tuple[bool, Recognizer], deque[_Job]] = defaultdict(deque)
        self._running_since: dict[int, float] = {}
        self._batches = self._low_priority_running = 0
        self._urgent_at = -math.inf
        self._load, self._load_at = 0.0, time.monotonic()

    async def submit(
        self, recognizer: Recognizer, session: GestureStream, frame: Frame, low_priority: bool = False
    ) -> Outcome:
        """A session must await one frame before it submits the next. That also makes turns fair.

        While there are other frames, `patient` ones get few turns and leave a worker free.
        """
        job = _Job(session, frame)
        self._waiting[low_priority, recognizer].append(job)
        if not low_priority:
            self._urgent_at = job.since
        self._start_batches()
        try:
            return await job.outcome
        except asyncio.CancelledError:
            with suppress(ValueError):  # A worker may have it already.
                self._waiting[low_priority, recognizer].remove(job)
            raise

    def is_stuck(self) -> bool:
        return any(time.monotonic() - since > _STUCK_S for since in self._running_since.values())

    def load(self) -> float:
        """The share of the workers that has been busy, with the last few seconds counting most."""
        now, busy = time.monotonic(), len(self._running_since) / self._workers
        self._load, self._load_at = busy + (self._load - busy) * math.exp((self._load_at - now) / _LOAD_MEMORY_S), now
        return self._load

    def close(self) -> None:
        self._waiting.clear()
        self._pool.shutdown(wait=False)

    def _start_batches(self) -> None:
        while len(self._running_since) < self._workers and (turn := self._next_turn()):
            queue, batch = self._waiting[turn], list[_Job]()
            while queue and len(batch) < self._max_batch:
                if not (job := queue.popleft()).outcome.cancelled():
                    batch.append(job)
            if batch:
                self._start(*turn, batch)

    def _next_turn(self) -> tuple[bool, Recognizer] | None:
        low_priority_first = self._batches % _LOW_PRIORITY_TURN == 0
        room = (
            self._low_priority_running < max(self._workers - 1, 1)
            or time.monotonic() - self._urgent_at > _CAMERAS_GONE_S
        )
        turns = (turn for turn, queue in self._waiting.items() if queue and (room or not turn[0]))
        return min(turns, key=lambda turn: (turn[0] != low_priority_first, self._waiting[turn][0].since), default=None)

    def _start(self, low_priority: bool, recognizer: Recognizer, batch: list[_Job]) -> None:
        self._batches += 1
        self._low_priority_running += low_priority
        self._metrics.batch_size.observe(len(batch))
        self.load()
        self._running_since[self._batches] = time.monotonic()
        loop, finish = asyncio.get_running_loop(), partial(self._finish, self._batches, low_priority, batch)
        # Not run_in_executor, which costs another turn of the loop.
        self._pool.submit(lambda: loop.call_soon_threadsafe(finish, _step(recognizer, batch)))

    def _finish(self, number: int, low_priority: bool, batch: list[_Job], outcomes: list[Outcome]) -> None:
        self._low_priority_running -= low_priority
        self.load()
        del self._running_since[number]
        for job, outcome in zip(batch, outcomes, strict=True):
            if not job.outcome.cancelled():
                job.outcome.set_result(outcome)
        self._start_batches()


def _step(recognizer: Recognizer, batch: list[_Job]) -> list[Outcome]:
    try:
        return recognizer.step([(job.session, job.frame) for job in batch])
    except Exception as failure:
        return [RuntimeError(f"The step itself failed: {failure!r}")] * len(batch)
