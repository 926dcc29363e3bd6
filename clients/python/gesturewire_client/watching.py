"""Streams a source to a server and yields its gestures, in one call. Needs the `video` extra."""

import asyncio
import logging
import ssl
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from gesturewire_client.frames import DamageHandler, Source, SourceError, SourceFrame
from gesturewire_client.live import LiveFeed, retry_delays
from gesturewire_client.protocol import Modality, Start
from gesturewire_client.sources import interleave, is_camera_index, log_damage, open_source
from gesturewire_client.stream import DEFAULT_URL, Message, Stream, StreamError, connect

log = logging.getLogger(__name__)


async def watch(
    source: str | Path | Mapping[Modality, str | Path],
    url: str = DEFAULT_URL,
    options: Start | None = None,
    *,
    fps: float | None = None,
    tls: ssl.SSLContext | None = None,
    on_damage: DamageHandler = log_damage,
) -> AsyncGenerator[Message, None]:
    """Stream a video file or a folder of frames to its end, or a camera or network stream until cancelled.

    A file is sent lossless. A live source sends its newest frame whenever there is room, and once it has been running,
    both it and the server are reconnected when they fail. A mapping gives a source for each modality; several must be
    files or folders that start together. Reading goes on past damage, which is reported to `on_damage` from the
    reading thread.
    """
    options = options or Start()
    opened = await open_sources(source, fps, on_damage)
    if not isinstance(opened, LiveFeed):
        async with aclosing(play(opened, url, options, tls)) as messages:
            async for message in messages:
                yield message
        return
    async with opened as feed:
        await feed.newest()  # A bad source is reported before the server is tried.
        delays: Iterator[float] | None = None
        while True:
            try:
                async with connect(url, options, tls=tls) as stream:
                    delays = retry_delays()
                    async with aclosing(_while_sending(stream, _send_live(stream, feed))) as messages:
                        async for message in messages:
                            yield message
            except StreamError as error:
                if delays is None or not error.worth_retrying:
                    raise
                log.warning("%s Reconnecting.", error)
                await asyncio.sleep(next(delays))


async def open_sources(
    source: str | Path | Mapping[Modality, str | Path], fps: float | None, on_damage: DamageHandler
) -> LiveFeed | Iterator[SourceFrame]:
    """Open a live source as a feed to enter, or files and folders as their frames in order of time."""
    sources = source if isinstance(source, Mapping) else {Modality.COLOUR: source}
    openers = [partial(open_source, name, fps, modality, on_damage) for modality, name in sources.items()]
    opened = [
        # A camera is opened on this thread, because macOS asks the user for permission only on the main one.
        opener() if is_camera_index(name) else await _open_in_background(opener)
        for name, opener in zip(sources.values(), openers, strict=True)
    ]
    if not any(each.live for each in opened):
        return interleave(each.frames for each in opened)
    if len(sources) > 1:
        raise SourceError(
            "Several live sources cannot be kept in step here: read them yourself, and use `Stream.send`."
        )
    return LiveFeed(opened[0], openers[0])


async def play(
    frames: Iterator[SourceFrame], url: str, options: Start, tls: ssl.SSLContext | None = None
) -> AsyncGenerator[Message, None]:
    """Send every frame, losslessly, and end the session."""
    frame = await asyncio.to_thread(next, frames, None)  # A bad source is reported before the server is tried.

    async def send_all(stream: Stream) -> None:
        nonlocal frame
        while frame:
            await stream.send(frame.image, frame.time_ms, modality=frame.modality)
            frame = await asyncio.to_thread(next, frames, None)
        await stream.end()

    async with (
        connect(url, options.model_copy(update={"mode": "lossless"}), tls=tls) as stream,
        aclosing(_while_sending(stream, send_all(stream))) as messages,
    ):
        async for message in messages:
            yield message


async def _open_in_background(opener: Callable[[], Source]) -> Source:
    """Open a source on a daemon thread. With `asyncio.to_thread`, Ctrl-C would wait for a silent camera's timeout."""
    opened: Future[Source] = Future()
    opened.set_running_or_notify_cancel()

    def run() -> None:
        try:
            opened.set_result(opener())
        except Exception as error:
            opened.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(opened)


async def _send_live(stream: Stream, feed: LiveFeed) -> None:
    while True:
        await stream.wait_for_room()
        frame, captured_at = await feed.newest()
        await stream.send(frame.image, frame.time_ms, captured_at, frame.modality)


async def _while_sending(stream: Stream, sending: Coroutine[Any, Any, None]) -> AsyncGenerator[Message, None]:
    """Yield the server's messages while `sending` runs, and then raise any error that it raised."""

    async def send() -> None:
        try:
            await sending
        except StreamError:
            pass  # Reading raises it too, after the messages that came before it.
        except Exception:
            with suppress(StreamError):
                await stream.end()  # The gestures in the frames already sent are still wanted.
            raise

    sender = asyncio.create_task(send())
    try:
        async for message in stream:
            yield message
        await sender
    finally:
        sender.cancel()
