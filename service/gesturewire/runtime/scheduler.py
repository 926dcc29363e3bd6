"""Decides which waiting frames run next, in which batches, and which are dropped. It has no threads and no I/O.

Streams take turns, a frame each (round robin), and a batch starts as soon as a worker is free. So batches form only
from frames that had to wait anyway.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.stream import BatchProcessor, Frame, GestureStream
from gesturewire.perception.image_headers import is_costly_to_decode

_STALE_S = 0.2  # This is long enough that a burst after a stalled network is still processed whole.
_LOW_PRIORITY_TURN = 8  # One batch in this many goes to low priority, so a file waits behind cameras but never starves.
_CAMERAS_GONE_S = 1.0
_SLOW_DECODE_MS = 60.0
_OVERRUN_PENALTY_S = 1.0  # A stream that overran its queue has low priority for this long.

Tag = TypeVar("Tag")
"""Whatever the caller needs in order to answer a frame."""


class Job(NamedTuple, Generic[Tag]):
    frame: Frame
    tag: Tag
    arrived_at: float
    costly: bool


class Batch(NamedTuple, Generic[Tag]):
    process: BatchProcessor
    jobs: list[Job[Tag]]
    low_priority: bool
    camera_share: float
    """The share of its frames that come from live streams that keep to their pace."""


class _Group(NamedTuple):
    """Streams that can share a batch: those of one engine and one priority."""

    process: BatchProcessor
    low_priority: bool


@dataclass(eq=False)
class _Queue(Generic[Tag]):
    stream: GestureStream
    jobs: deque[Job[Tag]] = field(default_factory=deque)
    running: bool = False
    group: _Group | None = None
    """The group in which the stream is waiting for its turn."""
    slow: bool = False
    """True when its last frame was bad, or slow to decode."""
    overran_at: float = -math.inf

    def is_camera(self, now: float) -> bool:
        return self.stream.options.mode == "live" and now - self.overran_at >= _OVERRUN_PENALTY_S


class Scheduler(Generic[Tag]):
    """Call `add` for each frame, `next_batch` until it gives None, and `finish` for each batch. Times are in seconds.

    Files, floods and costly frames have low priority: while cameras are streaming, they get few turns and leave one
    worker free.
    """

    def __init__(self, workers: int, max_batch: int, drops_stale: bool = True) -> None:
        self._stale_s = _STALE_S if drops_stale else math.inf
        self._workers, self._max_batch = workers, max_batch
        self._queues: dict[GestureStream, _Queue[Tag]] = {}
        self._waiting: dict[_Group, dict[_Queue[Tag], float]] = defaultdict(dict)
        self._dropped: list[Tag] = []
        self._batches = self._running = self._low_priority_running = 0
        self._camera_seen_at = -math.inf

    def add(self, frame: Frame, tag: Tag, queue_limit: int, now: float) -> None:
        """Queue a frame. Past the limit a live stream loses its oldest, and a lossless one needs backpressure."""
        queue = self._queues.get(frame.stream) or self._queues.setdefault(frame.stream, _Queue(frame.stream))
        queue.jobs.append(Job(frame, tag, now, isinstance(frame.content, bytes) and is_costly_to_decode(frame.content)))
        while frame.stream.options.mode == "live" and len(queue.jobs) > queue_limit:
            queue.overran_at = now
            self._dropped.append(queue.jobs.popleft().tag)
        self._wait_for_turn(queue, now)

    def queued(self, stream: GestureStream) -> int:
        return len(queue.jobs) if (queue := self._queues.get(stream)) else 0

    def turn_wait(self, now: float) -> float:
        """How long the next camera of normal priority has waited for its turn."""
        queues = (waiting for group, waiting in self._waiting.items() if waiting and not group.low_priority)
        return now - min((next(iter(waiting.values())) for waiting in queues), default=now)

    def remove(self, stream: GestureStream) -> None:
        """Forget a stream and its queued frames."""
        if queue := self._queues.pop(stream, None):
            self._leave_group(queue)

    def take_dropped(self) -> list[Tag]:
        """The tags of the frames that have been dropped since the last call."""
        dropped, self._dropped = self._dropped, []
        return dropped

    def next_batch(self, now: float) -> Batch[Tag] | None:
        if self._running >= self._workers or not (group := self._next_group(now)):
            return None
        waiting, jobs, cameras = self._waiting[group], list[Job[Tag]](), 0
        # A costly frame ends its batch, so that several cannot hold a worker at once.
        while waiting and len(jobs) < self._max_batch and not (jobs and jobs[-1].costly):
            self._leave_group(queue := next(iter(waiting)))
            queue.running, cameras = True, cameras + queue.is_camera(now)
            jobs.append(self._take_frame(queue, now))
        self._batches, self._running = self._batches + 1, self._running + 1
        self._low_priority_running += group.low_priority
        return Batch(group.process, jobs, group.low_priority, cameras / len(jobs))

    def finish(self, batch: Batch[Tag], outcomes: Sequence[Outcome], now: float) -> None:
        self._running -= 1
        self._low_priority_running -= batch.low_priority
        for job, outcome in zip(batch.jobs, outcomes, strict=True):
            if queue := self._queues.get(job.frame.stream):
                queue.running, queue.slow = (
                    False,
                    not isinstance(outcome, Result) or outcome.decode_ms > _SLOW_DECODE_MS,
                )
                self._wait_for_turn(queue, now)

    def _wait_for_turn(self, queue: _Queue[Tag], now: float) -> None:
        if queue.running or not queue.jobs:
            return
        costly = queue.slow or any(job.costly for job in queue.jobs)
        group = _Group(queue.stream.process, costly or not queue.is_camera(now))
        if not group.low_priority:
            self._camera_seen_at = now
        if group != queue.group:
            self._leave_group(queue)
            queue.group, self._waiting[group][queue] = group, now

    def _leave_group(self, queue: _Queue[Tag]) -> None:
        if queue.group:
            del self._waiting[queue.group][queue]
            queue.group = None

    def _next_group(self, now: float) -> _Group | None:
        low_priority_first = self._batches % _LOW_PRIORITY_TURN == 0
        cameras_gone = now - self._camera_seen_at > _CAMERAS_GONE_S
        room = cameras_gone or self._low_priority_running < max(self._workers - 1, 1)
        return min(
            (group for group, waiting in self._waiting.items() if waiting and (room or not group.low_priority)),
            key=lambda group: (group.low_priority != low_priority_first, next(iter(self._waiting[group].values()))),
            default=None,
        )

    def _take_frame(self, queue: _Queue[Tag], now: float) -> Job[Tag]:
        """The stream's oldest frame. A live stream first drops the stale ones that a newer frame replaces."""
        while True:
            job = queue.jobs.popleft()
            stale = queue.stream.options.mode == "live" and now - job.arrived_at > self._stale_s
            if not (stale and any(newer.frame.modality is job.frame.modality for newer in queue.jobs)):
                return job
            self._dropped.append(job.tag)
