"""Measures the throughput that batching gains in the engine, and whether a device gives the same events as the CPU."""

import time
from collections.abc import Sequence

from pydantic import BaseModel

from gesturewire.bench.scenes import FPS
from gesturewire.engine.engine import Engine


class Batching(BaseModel):
    batch: int
    frames_a_second_alone: float
    frames_a_second_batched: float
    events: int
    events_as_on_cpu: int
    cpu_events: int


def measure_batching(engine: Engine, on_cpu: Engine, frames: Sequence[bytes]) -> Batching:
    batch = engine.backend.max_batch
    events, alone = _play(engine, frames, 1, len(frames))
    cpu_events = events if on_cpu is engine else _play(on_cpu, frames, 1, len(frames))[0]
    return Batching(
        batch=batch,
        frames_a_second_alone=alone,
        frames_a_second_batched=_play(engine, frames, batch, max(len(frames) // batch, 2 * FPS))[1],
        events=len(events),
        events_as_on_cpu=len(events & cpu_events),
        cpu_events=len(cpu_events),
    )


def _play(engine: Engine, frames: Sequence[bytes], streams: int, ticks: int) -> tuple[set[tuple[str, int]], float]:
    """Play several streams as one batch. Return the events, as (label, tick), and the frames a second."""
    starts = {engine.stream(): number * len(frames) // streams for number in range(streams)}
    events, began = set(), time.perf_counter()
    for tick in range(ticks):
        admitted = (stream.admit(frames[(at + tick) % len(frames)], 1000 * tick / FPS) for stream, at in starts.items())
        for outcome in engine.process([frame for frame in admitted if frame]):
            if isinstance(outcome, Exception):
                raise outcome
            events |= {(event.label, tick) for event in outcome.gestures}
    return events, round(streams * ticks / (time.perf_counter() - began), 1)
