"""`POST /v1/recognize`: the gestures in one uploaded video."""

import asyncio
import logging
import secrets
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import BinaryIO

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect

from gesturewire.engine.messages import gesture_message, stage_times_ms
from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.stream import Frame, GestureStream
from gesturewire.engine.text_options import TextOptions
from gesturewire.errors import UserError
from gesturewire.logs import session_id
from gesturewire.perception.decoding import BadFrame
from gesturewire.server.connections import lift_request_deadline
from gesturewire.server.service import Service
from gesturewire.server.uploaded_video import read_upload
from gesturewire_client.frames import SourceFrame
from gesturewire_client.protocol import Gesture, SessionWarning, describe_problems

QUERY_OPTIONS = (
    *("model", "mirrored", "rotation", "gestures", "threshold", "smoothing_ms", "cooldown_ms"),
    *("max_people", "region", "wake", "awake_ms"),
)
_LISTS = "gestures", "region"

log = logging.getLogger(__name__)


class Recognition(BaseModel):
    gestures: list[Gesture] = []
    duration_ms: float = 0
    warnings: list[SessionWarning] = []


class Upload:
    """One request. Its body lies in a file with no name, which the system removes even if the server is killed."""

    def __init__(self, service: Service, request: Request) -> None:
        self._service, self._settings, self._request = service, service.settings, request
        self._id, self._model = secrets.token_hex(8), ""

    async def answer(self) -> Recognition:
        session_id.set(self._id)
        status = 500
        try:
            recognition = await self._recognise()
            status = 200
            return recognition
        except ClientDisconnect:
            raise HTTPException(status := 499, "The client has gone.") from None
        except HTTPException as refusal:
            status = refusal.status_code
            raise
        finally:
            self._service.metrics.uploads.labels(status).inc()
            log.info("Upload ended", extra={"status": status})

    async def _recognise(self) -> Recognition:
        stream = self._open_stream()
        self._check_size(int(self._request.headers.get("content-length", 0)))
        with self._slot(), self._spool() as file, ThreadPoolExecutor(1, "upload") as thread:
            lift_request_deadline(self._request)
            await self._receive(file, thread)
            frames = read_upload(file, self._settings.max_upload_minutes)
            try:
                return await self._play(frames, stream, thread)
            finally:
                self._service.dispatcher.scheduler.remove(stream)
                await asyncio.get_running_loop().run_in_executor(thread, frames.close)

    def _open_stream(self) -> GestureStream:
        try:
            options = TextOptions.model_validate(_options(self._request.query_params) | {"mode": "lossless"})
            engine = self._service.engine_for(options.model)
            self._model = engine.spec.name
            return engine.stream(options.to_start())
        except ValidationError as error:
            raise HTTPException(400, describe_problems(error)) from None
        except UserError as error:
            raise HTTPException(400, str(error)) from None

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_upload_mib * 2**20:
            problem = f"The upload is over {self._settings.max_upload_mib} MiB: shrink it, or raise --max-upload-mib."
            raise HTTPException(413, problem)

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
            raise HTTPException(400, "The body is empty: send a video file, as `curl --data-binary @FILE` does.")

    async def _play(
        self, frames: Generator[SourceFrame, None, None], stream: GestureStream, thread: ThreadPoolExecutor
    ) -> Recognition:
        """Decode a frame only once the last is answered, so that decoding too goes at the pace of low priority."""
        found, loop, seq, last_ms = Recognition(), asyncio.get_running_loop(), 0, 0.0
        while source := await loop.run_in_executor(thread, next, frames, None):
            self._check_running()
            if await self._request.is_disconnected():
                raise ClientDisconnect
            began = time.monotonic()
            try:
                frame = stream.admit(source.image, source.time_ms)
                result = await self._process(frame) if frame else Result(source.time_ms, processed=False)
            except BadFrame as problem:
                raise HTTPException(422, f"Frame {seq}: {problem}") from None
            for event in result.gestures:
                self._service.metrics.events.labels(self._model, event.label).inc()
                stages_ms = stage_times_ms(result, round(1000 * (time.monotonic() - began), 2))
                found.gestures.append(gesture_message(event, f"{self._id}-{len(found.gestures) + 1}", seq, stages_ms))
            found.warnings += [new for new in stream.take_warnings() if all(new.code != w.code for w in found.warnings)]
            seq, last_ms = seq + 1, max(last_ms, source.time_ms)
        found.duration_ms = round(
            last_ms * seq / max(seq - 1, 1), 2
        )  # The last frame lasts as long as the average one.
        return found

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


def _options(query: QueryParams) -> dict[str, object]:
    """A list is given with commas, or by repeating its name."""
    if unknown := [name for name in query if name not in QUERY_OPTIONS]:
        raise UserError(f"{unknown[0][:40]}: unknown option. The query takes {', '.join(QUERY_OPTIONS)}.")
    lists = {name: ",".join(query.getlist(name)).strip("[]").split(",") for name in _LISTS if name in query}
    return {**query, **lists}
