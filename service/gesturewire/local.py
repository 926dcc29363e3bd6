"""Plays sources through an engine in this process, and yields the messages that a server would have sent."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import get_args

from gesturewire.engine.stream import GestureStream
from gesturewire.perception.decoding import BadFrame
from gesturewire.runtime.messages import gesture_message, stage_times_ms
from gesturewire_client.frames import DamageHandler
from gesturewire_client.live import LiveFeed
from gesturewire_client.protocol import Error, FrameStatus, Instants, Modality, Summary
from gesturewire_client.sources import SourceFrame
from gesturewire_client.stream import Message
from gesturewire_client.watching import open_sources

log = logging.getLogger(__name__)


async def watch_locally(
    stream: GestureStream, sources: Mapping[Modality, str], fps: float | None, on_damage: DamageHandler
) -> AsyncIterator[Message]:
    """The in-process form of the client's `watch`. It logs warnings, as the client does."""
    frames = _timed_frames(await open_sources(sources, fps, on_damage))
    session, instants = secrets.token_hex(8), Instants()
    counts, gestures = Counter(dict.fromkeys(get_args(FrameStatus), 0)), 0
    async for frame, read_at in frames:
        seq, began = instants.seq(frame.time_ms, frame.modality), time.monotonic()
        try:
            result = stream.push(frame.image, frame.time_ms, frame.modality)
        except BadFrame as problem:
            counts["rejected"] += 1
            yield Error(code=problem.code, message=str(problem), fatal=False, seq=seq)
            continue
        counts["processed" if result.processed else "skipped"] += 1
        for warning in result.warnings:
            log.warning("%s", warning.message)
        for control in result.controls:
            yield control
        for event in result.gestures:
            gestures += 1
            message = gesture_message(event, f"{session}-{gestures}", seq, stage_times_ms(result, _since_ms(began)))
            message.delay.capture_to_receipt_ms = _since_ms(read_at)
            yield message
    for event in stream.flush():
        gestures += 1
        yield gesture_message(event, f"{session}-{gestures}", seq, stage_times_ms(result, 0))
    for control in stream.finish():
        yield control
    yield Summary(frames=counts, gestures=gestures)


async def _timed_frames(opened: LiveFeed | Iterator[SourceFrame]) -> AsyncIterator[tuple[SourceFrame, float]]:
    """A live source's newest frames, or all of a file's, each with the `time.monotonic()` at which it was read."""
    if isinstance(opened, LiveFeed):
        async with opened as feed:
            while True:
                yield await feed.newest()
    while frame := await asyncio.to_thread(next, opened, None):
        yield frame, time.monotonic()


def _since_ms(moment: float) -> float:
    return round(1000 * (time.monotonic() - moment), 2)
