"""An admitted session's life: a reader that always keeps reading, and a worker that takes its frames in turn."""

import asyncio
import math
import secrets
import time
from collections import deque
from contextlib import suppress

from gesturewire.frames import BadFrame, check_signature
from gesturewire.recognition.recognizer import Frame, Recognizer
from gesturewire.recognition.session import Session
from gesturewire.server.batcher import Batcher
from gesturewire.server.channel import Channel, ClientGone, CloseCode
from gesturewire.server.metrics import Metrics
from gesturewire.server.replies import Arrival, Replies
from gesturewire.server.settings import LIMITS, MAX_IN_FLIGHT, Settings
from gesturewire_client.protocol import (
    Draining,
    End,
    ErrorCode,
    FrameHeader,
    Modality,
    Ready,
    Reset,
    Start,
    split_frame,
)

_STALE_MS = 200.0  # long enough that a burst after a network hiccup is still processed whole
_MAX_TIME_MS = 2.0**53  # past this, float64 cannot tell one millisecond from the next


class Stream:
    def __init__(
        self, channel: Channel, recognizer: Recognizer, options: Start, batcher: Batcher, metrics: Metrics
    ) -> None:
        self.id = secrets.token_hex(8)
        self._channel, self._recognizer, self._batcher = channel, recognizer, batcher
        self._session = Session(recognizer.model, options)
        self.replies = Replies(channel, self.id, recognizer.model.spec, metrics, options.scores)
        self._live = options.mode == "live"
        self._opened = time.monotonic()
        self._next_seq = 0
        self._queue: deque[tuple[Arrival, Frame]] = deque()
        self._has_work, self._has_room = asyncio.Event(), asyncio.Event()
        self._closing: CloseCode | None = None

    async def run(self, first_message: bytes | Start | Reset | End, settings: Settings) -> None:
        spec, gestures = self._recognizer.model.spec, self._session.gestures
        await self._channel.send(
            Ready(
                session=self.id,
                model=spec.name,
                gestures=gestures,
                fps=spec.fps,
                max_in_flight=MAX_IN_FLIGHT,
                limits=LIMITS,
            )
        )
        tasks = asyncio.create_task(self._read(first_message, settings)), asyncio.create_task(self._work())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        if failure := next((outcome for outcome in outcomes if isinstance(outcome, Exception)), None):
            raise failure
        assert self._closing
        await self._channel.close(self._closing, self.replies.summary() if self._closing is CloseCode.DONE else None)

    async def drain(self, deadline_s: float) -> None:
        with suppress(ClientGone):
            await self._channel.send(Draining(deadline_ms=1000 * deadline_s))
        self._finish(CloseCode.RESTARTING)

    def _finish(self, code: CloseCode) -> None:
        self._closing = self._closing or code
        self._has_work.set()

    async def _read(self, message: bytes | Start | Reset | End, settings: Settings) -> None:
        while True:
            if isinstance(message, bytes):
                await self._accept(message)
            elif isinstance(message, Reset):
                self._session.clock.restart()
            elif isinstance(message, End):
                self._finish(CloseCode.DONE)
            message = await self._channel.receive(settings.idle_timeout_s, started=True)

    async def _accept(self, message: bytes) -> None:
        now = time.monotonic()
        header = FrameHeader(self._next_seq, round(1000 * (now - self._opened), 2))
        self._next_seq += 1
        try:
            given, image = _split(message)
            header = given or header
            _check(header, image)
        except BadFrame as problem:
            return await self.replies.rejected(Arrival(header.seq, now), problem)
        arrival = Arrival(header.seq, now)
        if not (moment := self._session.clock.admit(header.time_ms)):
            return await self.replies.passed_over(arrival, "skipped")
        while not self._live and len(self._queue) >= MAX_IN_FLIGHT:
            self._has_room.clear()
            await self._has_room.wait()
        if self._closing:
            return await self.replies.passed_over(arrival, "dropped")
        self._queue.append((arrival, Frame(image, moment)))
        self._has_work.set()
        if len(self._queue) > MAX_IN_FLIGHT:
            await self.replies.passed_over(self._queue.popleft()[0], "dropped")
        return None

    async def _work(self) -> None:
        while self._queue or not self._closing:
            if not self._queue:
                self._has_work.clear()
                await self._has_work.wait()
                continue
            arrival, frame = self._queue.popleft()
            self._has_room.set()
            if self._live and self._queue and arrival.age_ms() > _STALE_MS:
                await self.replies.passed_over(arrival, "dropped")
            elif isinstance(outcome := await self._batcher.submit(self._recognizer, self._session, frame), BadFrame):
                await self.replies.rejected(arrival, outcome)
            else:
                await self.replies.processed(arrival, outcome)


def _split(message: bytes) -> tuple[FrameHeader | None, bytes]:
    try:
        return split_frame(message)
    except ValueError as error:
        raise BadFrame(ErrorCode.BAD_HEADER, str(error)) from None


def _check(header: FrameHeader, image: bytes) -> None:
    if not (math.isfinite(header.time_ms) and abs(header.time_ms) < _MAX_TIME_MS):
        problem = f"The capture timestamp is {header.time_ms}: send the time in milliseconds as a big-endian float64."
        raise BadFrame(ErrorCode.BAD_TIMESTAMP, problem)
    if header.modality != Modality.COLOUR:
        problem = f"The frame has modality {header.modality}, and this model reads only colour: send modality 0."
        raise BadFrame(ErrorCode.UNSUPPORTED_MODALITY, problem)
    check_signature(image)
