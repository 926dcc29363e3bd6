"""What batching gains in the serving step, and whether a device's events are the CPU's."""

import time
from collections.abc import Sequence

from pydantic import BaseModel

from gesturewire.bench.scenes import FPS
from gesturewire.engine.clock import FrameTime
from gesturewire.engine.engine import Frame, Recognizer, Result
from gesturewire.engine.stream import GestureStream
from gesturewire_client import Start


class Batching(BaseModel):
    batch: int
    frames_a_second_alone: float
    frames_a_second_batched: float
    events: int
    events_as_on_cpu: int
    cpu_events: int


def measure_batching(recognizer: Recognizer, on_cpu: Recognizer, frames: Sequence[bytes]) -> Batching:
    batch = recognizer.model.backend.max_batch
    events, alone = _play(recognizer, frames, 1, len(frames))
    cpu_events = events if on_cpu is recognizer else _play(on_cpu, frames, 1, len(frames))[0]
    return Batching(
        batch=batch,
        frames_a_second_alone=alone,
        frames_a_second_batched=_play(recognizer, frames, batch, max(len(frames) // batch, 2 * FPS))[1],
        events=len(events),
        events_as_on_cpu=len(events & cpu_events),
        cpu_events=len(cpu_events),
    )


def _play(
    recognizer: Recognizer, frames: Sequence[bytes], streams: int, ticks: int
) -> tuple[set[tuple[str, int]], float]:
    sessions = [
        (number * len(frames) // streams, GestureStream(recognizer.model, Start())) for number in range(streams)
    ]
    events, began = set(), time.perf_counter()
    for tick in range(ticks):
        moment = FrameTime(1000 * tick / FPS, tick, 0)
        batch = [(session, Frame(frames[(start + tick) % len(frames)], moment)) for start, session in sessions]
        for outcome in recognizer.step(batch):
            if not isinstance(outcome, Result):
                raise outcome
            events |= {(event.label, tick) for event in outcome.events}
    return events, round(streams * ticks / (time.perf_counter() - began), 1)
