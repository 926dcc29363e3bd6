"""From a source to gestures in one call. Needs the `video` extra."""

import asyncio
import logging
import ssl
from collections.abc import AsyncGenerator, Coroutine, Iterator, Mapping
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

from gesturewire_client.live import LiveFeed, retry_delays
from gesturewire_client.protocol import Modality, Start
from gesturewire_client.sources import SourceError, SourceFrame, interleave, is_live, read_frames
from gesturewire_client.stream import DEFAULT_URL, Message, Stream, StreamError, connect

log = logging.getLogger(__name__)


async def watch(
    source: str | Path | Mapping[Modality, str | Path],
    url: str = DEFAULT_URL,
    options: Start | None = None,
    *,
    fps: float | None = None,
    tls: ssl.SSLContext | None = None,
) -> AsyncGenerator[Message, None]:
    """Stream a video file or a folder of frames to its end, or a camera index or RTSP URL until cancelled.

    A file is sent lossless. A live source sends its newest frame whenever there is room, and once it has been running,
    both it and the server are reconnected when they fail. A mapping gives a source for each modality; several must be
    files or folders that start together.
    """
    options = options or Start()
    sources = source if isinstance(source, Mapping) else {Modality.COLOUR: source}
    if not any(is_live(str(path)) for path in sources.values()):
        frames = interleave(read_frames(path, fps, modality) for modality, path in sources.items())
        async with aclosing(play(frames, url, options, tls)) as messages:
            async for message in messages:
                yield message
        return
    if len(sources) > 1:
        raise SourceError(
            "Several live sources cannot be kept in step here: read them yourself, and use `Stream.send`."
        )
    [(modality, camera)] = sources.items()
    async with LiveFeed(str(camera), fps, modality) as feed:
        await feed.newest()  # before connecting, so that a bad source is reported first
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


async def play(
    frames: Iterator[SourceFrame], url: str, options: Start, tls: ssl.SSLContext | None = None
) -> AsyncGenerator[Message, None]:
    """Send every frame, losslessly, and end the session."""
    frame = await asyncio.to_thread(next, frames, None)  # before connecting, so that a bad source is reported first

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


async def _send_live(stream: Stream, feed: LiveFeed) -> None:
    while True:
        await stream.wait_for_room()
        frame, captured_at = await feed.newest()
        await stream.send(frame.image, frame.time_ms, captured_at, frame.modality)


async def _while_sending(stream: Stream, sending: Coroutine[Any, Any, None]) -> AsyncGenerator[Message, None]:
    async def send() -> None:
        try:
            await sending
        except StreamError:
            pass  # reading raises it too, after the messages that came before it
        except Exception:
            with suppress(StreamError):
                await stream.end()  # the gestures in the frames already sent are still wanted
            raise

    sender = asyncio.create_task(send())
    try:
        async for message in stream:
            yield message
        await sender
    finally:
        sender.cancel()
