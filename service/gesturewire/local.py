"""Plays sources through an engine in this process, and yields the messages that a server would have sent."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import closing

from gesturewire.engine.engine import Engine
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.replies import Reply
from gesturewire.runtime.session import Session
from gesturewire_client.frames import DamageHandler
from gesturewire_client.live import LiveFeed
from gesturewire_client.protocol import FrameHeader, Gesture, Instants, Modality, SessionWarning, Start
from gesturewire_client.sources import SourceFrame
from gesturewire_client.stream import Message
from gesturewire_client.watching import open_sources

log = logging.getLogger(__name__)


async def watch_locally(
    engine: Engine, options: Start, sources: Mapping[Modality, str], fps: float | None, on_damage: DamageHandler
) -> AsyncIterator[Message]:
    """The in-process form of the client's `watch`. It logs warnings, as the client does."""
    with closing(Dispatcher(None, Overload.QUEUE)) as dispatcher:
        session = Session(engine, options.model_copy(update={"model": "default"}), dispatcher)
        async for reply in _play(session, _timed_frames(await open_sources(sources, fps, on_damage))):
            if reply.fault:
                raise reply.fault
            for message in reply.messages:
                if isinstance(message, Gesture):
                    message.delay.capture_to_receipt_ms = round(1000 * (time.monotonic() - reply.captured_at), 2)
                if isinstance(message, SessionWarning):
                    log.warning("%s", message.message)
                else:
                    yield message
        yield session.summary()


async def _play(session: Session, frames: AsyncIterator[tuple[SourceFrame, float]]) -> AsyncIterator[Reply]:
    """A frame is taken only once the last is answered, so a file loses none, and a camera gives its newest."""
    instants = Instants()
    async for frame, captured_at in frames:
        header = FrameHeader(instants.seq(frame.time_ms, frame.modality), frame.time_ms, frame.modality)
        session.submit(frame.image, header, captured_at)
        yield await session.next_reply()
    session.close()
    yield await session.next_reply()


async def _timed_frames(opened: LiveFeed | Iterator[SourceFrame]) -> AsyncIterator[tuple[SourceFrame, float]]:
    """A live source's newest frames, or all of a file's, each with the `time.monotonic()` at which it was read."""
    if isinstance(opened, LiveFeed):
        async with opened as feed:
            while True:
                yield await feed.newest()
    while frame := await asyncio.to_thread(next, opened, None):
        yield frame, time.monotonic()
