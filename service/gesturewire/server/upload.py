"""What the routes that take an upload share: its limits, its receipt, and playing a video at low priority."""

import asyncio
import logging
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from tempfile import TemporaryFile
from typing import BinaryIO, Generic, TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.stream import Frame, GestureStream
from gesturewire.logs import session_id
from gesturewire.perception.decoding import BadFrame
from gesturewire.server.connections import lift_request_deadline
from gesturewire.server.service import Service
from gesturewire_client.frames import SourceFrame

Answer = TypeVar("Answer")

Results = AsyncIterator[tuple[Result, float]]
"""Each frame's result, and the milliseconds that it took."""

log = logging.getLogger(__name__)


class Upload(ABC, Generic[Answer]):
    """One request. Its body lies in a file with no name, which the system removes even if the server is killed."""

    _BODY: str
    """What the client should send, for a message."""

    def __init__(self, service: Service, request: Request) -> None:
        self._service, self._settings, self._request = service, service.settings, request
        self._id = secrets.token_hex(8)

    async def answer(self) -> Answer:
        session_id.set(self._id)
        status = 500
        try:
            answer = await self._receive_and_work()
            status = 200
            return answer
        except ClientDisconnect:
            raise HTTPException(status := 499, "The client has gone.") from None
        except HTTPException as refusal:
            status = refusal.status_code
            raise
        finally:
            self._service.metrics.uploads.labels(status).inc()
            log.info("Upload ended", extra={"status": status})

    def _check_head(self) -> None:
        """Refuse what can be refused before the body is read."""
        self._check_size(int(self._request.headers.get("content-length", 0)))

    @abstractmethod
    def _check_size(self, size: int) -> None:
        """Refuse a body that has this many bytes, if that is too many."""

    @abstractmethod
    async def _work(self, body: BinaryIO, thread: ThreadPoolExecutor) -> Answer:
        """The answer to a whole body. `thread` is the request's own, for whatever would block."""

    async def _receive_and_work(self) -> Answer:
        self._check_head()
        with self._slot(), self._spool() as file, ThreadPoolExecutor(1, "upload") as thread:
            lift_request_deadline(self._request)
            await self._receive(file, thread)
            return await self._work(file, thread)

    def _check_running(self) -> None:
        if self._service.shared.own.draining:
            raise HTTPException(503, "The server is restarting: send the video again.", {"Retry-After": "5"})

    @contextmanager
    def _slot(self) -> Iterator[None]:
        shared, limit = self._service.shared, self._settings.max_uploads
        if not shared.add_upload(limit):
            problem = f"The server takes {limit} uploads at once: try later, or raise --max-uploads."
            raise HTTPException(429, problem, {"Retry-After": "5"})
        try:
            yield
        finally:
            shared.own.uploads -= 1

    @contextmanager
    def _spool(self) -> Iterator[BinaryIO]:
        try:
            with TemporaryFile() as file:
                yield file
        except OSError as error:
            raise HTTPException(507, f"The server cannot store the upload: {error.strerror}. See TMPDIR.") from None

    async def _receive(self, file: BinaryIO, thread: ThreadPoolExecutor) -> None:
        loop, size, patience_s = asyncio.get_running_loop(), 0, self._settings.first_message_timeout_s
        try:
            async with asyncio.timeout(self._settings.upload_timeout_s), asyncio.timeout(patience_s) as silence:
                async for chunk in self._request.stream():
                    self._check_size(size := size + len(chunk))
                    self._check_running()
                    await loop.run_in_executor(thread, file.write, chunk)
                    silence.reschedule(loop.time() + patience_s)
        except TimeoutError:
            raise HTTPException(408, "The upload stalled, or took too long to arrive: send it again.") from None
        await loop.run_in_executor(thread, file.flush)
        if not size:
            raise HTTPException(400, f"The body is empty: send {self._BODY}, as `curl --data-binary @FILE` does.")

    @asynccontextmanager
    async def _playing(
        self, video: BinaryIO, stream: GestureStream, max_minutes: float, thread: ThreadPoolExecutor
    ) -> AsyncIterator[Results]:
        # FFmpeg's libraries take 15 MB, and most servers are never sent a video.
        from gesturewire.server.uploaded_video import read_upload

        frames = read_upload(video, max_minutes)
        try:
            yield self._play(frames, stream, thread)
        finally:
            self._service.dispatcher.scheduler.remove(stream)
            await asyncio.get_running_loop().run_in_executor(thread, frames.close)

    async def _play(
        self, frames: Generator[SourceFrame, None, None], stream: GestureStream, thread: ThreadPoolExecutor
    ) -> Results:
        """Decode a frame only once the last is answered, so that decoding too goes at the pace of low priority."""
        for seq in count():
            if not (source := await asyncio.get_running_loop().run_in_executor(thread, next, frames, None)):
                return
            self._check_running()
            if await self._request.is_disconnected():
                raise ClientDisconnect
            began = time.monotonic()
            try:
                frame = stream.admit(source.image, source.time_ms)
                result = await self._process(frame) if frame else Result(source.time_ms, processed=False)
            except BadFrame as problem:
                raise HTTPException(422, f"Frame {seq}: {problem}") from None
            yield result, round(1000 * (time.monotonic() - began), 2)

    async def _process(self, frame: Frame) -> Result:
        outcomes = asyncio.Queue[Outcome | None]()
        self._service.dispatcher.submit(frame, outcomes.put_nowait, queue_limit=1)
        if isinstance(outcome := await outcomes.get(), Result):
            return outcome
        if isinstance(outcome, BadFrame):
            raise outcome
        log.error("Upload failed", exc_info=outcome)
        self._service.health.recheck()
        raise HTTPException(500, "The server failed on this video: see the server's log.")
