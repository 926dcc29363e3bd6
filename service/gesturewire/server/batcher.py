"""The only bridge from asyncio to `Recognizer.step`."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from gesturewire.frames import BadFrame
from gesturewire.recognition.recognizer import Frame, Recognizer, Result
from gesturewire.recognition.session import Session
from gesturewire.server.metrics import Metrics

_LOSSLESS_HANDICAP_S = 0.25  # a file can wait behind a camera, but not for ever
_STUCK_S = 30.0

Outcome = Result | BadFrame


@dataclass(eq=False)
class _Job:
    recognizer: Recognizer
    session: Session
    frame: Frame
    due: float
    outcome: asyncio.Future[Outcome] = field(default_factory=asyncio.Future)


class Batcher:
    """Starts a batch as soon as a worker is free, so batches form only from frames that had to wait anyway."""

    def __init__(self, workers: int, max_batch: int, metrics: Metrics) -> None:
        self._workers, self._max_batch, self._metrics = workers, max_batch, metrics
        self._pool = ThreadPoolExecutor(workers, "inference")
        self._waiting: list[_Job] = []
        self._running_since: dict[asyncio.Future[list[Outcome]], float] = {}

    async def submit(self, recognizer: Recognizer, session: Session, frame: Frame) -> Outcome:
        """A session must await one frame before it submits the next. That also makes turns fair."""
        handicap = _LOSSLESS_HANDICAP_S if session.options.mode == "lossless" else 0
        job = _Job(recognizer, session, frame, time.monotonic() + handicap)
        self._waiting.append(job)
        self._start_batches()
        return await job.outcome

    def is_stuck(self) -> bool:
        return any(time.monotonic() - since > _STUCK_S for since in self._running_since.values())

    def close(self) -> None:
        self._waiting.clear()
        self._pool.shutdown(wait=False)

    def _start_batches(self) -> None:
        while len(self._running_since) < self._workers and (batch := self._take_batch()):
            self._metrics.batch_size.observe(len(batch))
            frames = [(job.session, job.frame) for job in batch]
            running = asyncio.get_running_loop().run_in_executor(self._pool, batch[0].recognizer.step, frames)
            self._running_since[running] = time.monotonic()
            running.add_done_callback(partial(self._finish, batch))

    def _take_batch(self) -> list[_Job]:
        waiting = sorted((job for job in self._waiting if not job.outcome.cancelled()), key=lambda job: job.due)
        batch = [job for job in waiting if job.recognizer is waiting[0].recognizer][: self._max_batch]
        self._waiting = [job for job in waiting if job not in batch]
        return batch

    def _finish(self, batch: list[_Job], running: asyncio.Future[list[Outcome]]) -> None:
        del self._running_since[running]
        failure = running.exception()
        for index, job in enumerate(batch):
            if job.outcome.cancelled():
                continue
            if failure:
                job.outcome.set_exception(failure)
            else:
                job.outcome.set_result(running.result()[index])
        self._start_batches()
