"""Decides which waiting jobs run next, in which batches, and which are dropped. It has no threads, I/O or clock.

This is start-time fair queueing. Each queue is charged the time that its jobs really took, and the one that has been
charged least goes next. A batch starts as soon as a worker is free, so it forms only from jobs that had to wait anyway.

Ordinary cameras are the foreground. Files, teaching, floods and costly cameras are the background: they are charged
more, never share a batch with the foreground, and leave it one worker.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from gesturewire.engine.result import Result
from gesturewire.runtime.load import LoadMeter
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.workers import Workers

COSTLY_S = 0.03
"""A frame that takes more processor time than this is costly: at 15 a second, such frames fill about half a worker."""

_COSTS_KEPT = 8
_BACKGROUND_CHARGE = 8  # A file thus waits behind cameras, and yet never starves.
_STALE_S = 0.2  # This is long enough that a burst after a stalled network is still processed whole.
_CAMERAS_GONE_S = 1.0
_OVERRUN_PENALTY_S = 1.0  # A live queue that overran counts as a flood for this long.


class Job(NamedTuple):
    work: Any
    """What the queue's `process` takes: a frame, or a function to call."""
    answer: Callable[[Any], None]
    """It takes the outcome, or None if the job was dropped."""
    arrived_at: float
    looks_costly: bool = False
    """True for a job that is known to be slow before it has been measured."""
    modality: int = 0


@dataclass(eq=False)
class Queue:
    """One client's jobs, which run in order and one at a time, and its account. Only the scheduler changes it."""

    process: Callable[[Sequence[Any]], Sequence[Any]]
    """It gives an outcome for each job's work. Queues that have the same one can share a batch."""
    live: bool = False
    """A live queue drops frames in order to keep up."""
    holds_gil: bool = False
    """Its jobs run mostly in Python, and so slow down every other worker. They never share a batch."""
    jobs: deque[Job] = field(default_factory=deque)
    running: bool = False
    charged_s: float = 0
    """Its place in virtual time."""
    recent_costs_s: deque[float] = field(default_factory=lambda: deque(maxlen=_COSTS_KEPT))
    cost_s: float = 0
    """The mean time of its latest jobs. The slowest is left out, since a first frame, or a full search, says little."""
    overran_at: float = -math.inf

    def is_camera(self, now: float) -> bool:
        """Whether it is live and keeps to its pace."""
        return self.live and now - self.overran_at >= _OVERRUN_PENALTY_S

    def is_costly(self) -> bool:
        return self.cost_s > COSTLY_S or any(job.looks_costly for job in self.jobs)

    def runs_alone(self) -> bool:
        """Every job in a batch waits for all of it. After one slow batch, running alone also shows who was slow."""
        was_slow = bool(self.recent_costs_s) and self.recent_costs_s[-1] > COSTLY_S
        return self.holds_gil or was_slow or self.is_costly()

    def is_foreground(self, now: float) -> bool:
        return self.is_camera(now) and not self.is_costly()


class Batch(NamedTuple):
    queues: list[Queue]
    jobs: list[Job]
    """One from each of the queues."""
    foreground: bool
    started_at: float


class Scheduler:
    """Call `add` for each job, `next_batch` until it gives None, and `finish` for each batch. Times are in seconds."""

    def __init__(self, workers: Workers, overload: Overload) -> None:
        self.meter = LoadMeter(workers.cores, workers.full_batch_s)
        self.running: list[Batch] = []
        self._workers = workers
        self._stale_s = _STALE_S if overload is Overload.SHED else math.inf
        self._waiting_since: dict[Queue, float] = {}
        self._dropped: list[Job] = []
        self._virtual_s = 0.0
        self._gil_charged_s = 0.0
        """The place in virtual time at which the last turn that held the GIL is paid for."""
        self._foreground_seen_at = -math.inf

    def add(self, queue: Queue, job: Job, limit: float = math.inf) -> None:
        """Queue a job. Past the limit a live queue loses its oldest, and any other needs backpressure."""
        queue.jobs.append(job)
        while queue.live and len(queue.jobs) > limit:
            queue.overran_at = job.arrived_at
            self._dropped.append(queue.jobs.popleft())
        self._wait_for_turn(queue, job.arrived_at)

    def cancel(self, queue: Queue) -> list[Job]:
        """Take back a queue's jobs that have not started."""
        self._waiting_since.pop(queue, None)
        jobs = list(queue.jobs)
        queue.jobs.clear()
        return jobs

    def take_dropped(self) -> list[Job]:
        """The jobs that have been dropped since the last call."""
        dropped, self._dropped = self._dropped, []
        return dropped

    def turn_wait(self, now: float) -> float:
        """The longest that a camera has been waiting for its turn. Costly ones count only if there are no others."""
        counts = Queue.is_foreground if self._has_foreground(now) else Queue.is_camera
        return now - min((since for queue, since in self._waiting_since.items() if counts(queue, now)), default=now)

    def next_batch(self, now: float) -> Batch | None:
        has_background = not all(batch.foreground for batch in self.running)
        threads = self._workers.most_threads if has_background else self._workers.threads
        if not self._waiting_since or len(self.running) >= threads:
            return None
        if not (queues := self._next_queues(now)):
            return None
        foreground = queues[0].is_foreground(now)
        self._virtual_s = max(self._virtual_s, queues[0].charged_s)
        for queue in queues:
            del self._waiting_since[queue]
            queue.running = True
        batch = Batch(queues, [self._take_job(queue, now) for queue in queues], foreground, now)
        self.running.append(batch)
        return batch

    def finish(
        self, batch: Batch, outcomes: Sequence[object], now: float, cpu_s: float = math.inf, loop_s: float = 0
    ) -> None:
        """Charge each queue for its part of the batch's processor time.

        The time on the clock also counts waits for the GIL or for a core, which are the fault of others.
        `loop_s` is the processor time that the event loop has used since the last batch finished.
        """
        self.running.remove(batch)
        seconds = now - batch.started_at
        camera_jobs = [job for queue, job in zip(batch.queues, batch.jobs, strict=True) if queue.is_camera(now)]
        for job in camera_jobs:
            self.meter.add_camera_frame(now - job.arrived_at, now)
        # A thread that waits for a GPU leaves its core free, so then only processor time is load.
        busy_s = min(cpu_s, seconds) + loop_s if self._workers.share_a_batcher else seconds
        self.meter.add_batch(busy_s, len(camera_jobs) / len(batch.queues), batch.foreground, now)
        for queue, share in zip(batch.queues, _shares(seconds, outcomes), strict=True):
            cost_s = share * min(cpu_s, seconds)
            queue.running = False
            queue.charged_s += cost_s if batch.foreground else _BACKGROUND_CHARGE * cost_s
            if queue.holds_gil:
                self._gil_charged_s = queue.charged_s
            queue.recent_costs_s.append(cost_s)
            queue.cost_s = fmean(sorted(queue.recent_costs_s)[:-1] or [0])
            self._wait_for_turn(queue, now)

    def _wait_for_turn(self, queue: Queue, now: float) -> None:
        if queue.running or not queue.jobs or queue in self._waiting_since:
            return
        queue.charged_s = max(queue.charged_s, self._virtual_s)  # An idle queue saves up no credit.
        self._waiting_since[queue] = now
        if queue.is_foreground(now):
            self._foreground_seen_at = now

    def _has_foreground(self, now: float) -> bool:
        return now - self._foreground_seen_at <= _CAMERAS_GONE_S

    def _next_queues(self, now: float) -> list[Queue]:
        """The queue whose turn it is, and those that can share its batch."""
        beside_cameras = max(self._workers.cores - 1, 1)
        background_workers = beside_cameras if self._has_foreground(now) else self._workers.most_threads
        background_may_run = sum(not batch.foreground for batch in self.running) < background_workers
        foreground = {queue for queue in self._waiting_since if queue.is_foreground(now)}
        eligible = [
            queue
            for queue in self._waiting_since
            if queue in foreground or (background_may_run and not self._gives_way(queue))
        ]
        if len(eligible) < 2:
            return eligible
        first, *others = sorted(eligible, key=lambda queue: (queue.charged_s, queue not in foreground))
        if first.runs_alone():
            return [first]
        alike = (
            queue
            for queue in others
            if queue.process == first.process
            and (queue in foreground) == (first in foreground)
            and not queue.runs_alone()
        )
        return [first, *islice(alike, self._workers.max_batch - 1)]

    def _gives_way(self, queue: Queue) -> bool:
        """A free worker is of no use without the GIL, so past its fair share such work waits for the cameras.

        It also waits out another's long turn, or several clients' first turns would come one after another.
        """
        is_ahead = max(queue.charged_s, self._gil_charged_s) > self._virtual_s
        return queue.holds_gil and is_ahead and any(batch.foreground for batch in self.running)

    def _take_job(self, queue: Queue, now: float) -> Job:
        """The queue's oldest job. A live queue first drops the stale frames that a newer one replaces."""
        while True:
            job = queue.jobs.popleft()
            stale = queue.live and now - job.arrived_at > self._stale_s
            if not (stale and any(newer.modality == job.modality for newer in queue.jobs)):
                return job
            self._dropped.append(job)


def _shares(seconds: float, outcomes: Sequence[object]) -> list[float]:
    """Each job's share of a batch: its own decoding, and of the rest a part for each person in its frame."""
    if len(outcomes) == 1 or not seconds:
        return [1 / len(outcomes)] * len(outcomes)
    decoding = [outcome.decode_ms / 1000 / seconds if isinstance(outcome, Result) else 0 for outcome in outcomes]
    people = [max(len(outcome.people), 1) if isinstance(outcome, Result) else 1 for outcome in outcomes]
    each_person = max(1 - sum(decoding), 0) / sum(people)
    return [own + count * each_person for own, count in zip(decoding, people, strict=True)]
