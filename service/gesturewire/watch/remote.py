"""Recognises a camera's gestures through a server, and connects again whenever that fails."""

import asyncio
import ssl
import time
from contextlib import suppress
from itertools import count

import cv2
import numpy as np

from gesturewire.watch.camera import Camera
from gesturewire.watch.sources import Image
from gesturewire_client import Ack, Error, Gesture, SessionWarning, Stream, StreamError, connect
from gesturewire_client.frames import encode_jpeg
from gesturewire_client.live import retry_delays
from gesturewire_client.protocol import Control


class RemoteRecogniser:
    def __init__(self, camera: Camera, url: str, tls: ssl.SSLContext) -> None:
        self._camera, self._url, self._tls = camera, url, tls

    async def run(self) -> None:
        delays = retry_delays()
        while True:
            try:
                async with connect(self._url, self._camera.config.to_start(), acks=True, tls=self._tls) as stream:
                    delays = retry_delays()
                    await self._run_session(stream)
            except StreamError as error:  # Even a refusal is tried again, since the server's settings can be mended.
                self._camera.recognition.fail(str(error))
            await asyncio.sleep(max(next(delays), 0.1))

    async def _run_session(self, stream: Stream) -> None:
        camera, unanswered = self._camera, dict[int, float]()
        camera.describe(stream.ready.gestures)
        camera.feed.take(stream.ready.fps, _as_jpeg)
        sending = asyncio.create_task(self._send(stream, unanswered))
        try:
            async for message in stream:
                # A frame's events come before its ack, so none is older than the oldest frame that lacks one.
                oldest = next(iter(unanswered.values()), time.monotonic())
                if isinstance(message, Ack):
                    camera.count_frame(message.status, unanswered.pop(message.seq, oldest))
                elif isinstance(message, Gesture):
                    camera.publish(message, unanswered.get(message.seq, oldest))
                elif isinstance(message, Control):
                    camera.publish(message, oldest)
                elif isinstance(message, SessionWarning):
                    camera.warn(message)
                elif isinstance(message, Error):
                    camera.recognition.fail(message.message)
        finally:
            sending.cancel()

    async def _send(self, stream: Stream, unanswered: dict[int, float]) -> None:
        with suppress(StreamError):  # Reading raises it too, after the messages that came before it.
            for seq in count():
                await stream.wait_for_room()
                image, time_ms, captured_at = await self._camera.feed.next()
                assert isinstance(image, bytes)
                unanswered[seq % 2**32] = captured_at
                await stream.send(image, time_ms, captured_at)


def _as_jpeg(image: Image) -> bytes:
    return image if isinstance(image, bytes) else encode_jpeg(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2BGR)))
