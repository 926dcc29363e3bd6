"""An admitted session's life: a reader that always keeps reading, and a worker that takes its frames in turn."""

import asyncio
import math
import time
from collections import deque
from contextlib import suppress

from gesturewire.engine.engine import Frame, Recognizer, Result
from gesturewire.engine.stream import GestureStream
from gesturewire.logs import session_id
from gesturewire.perception.decoding import BadFrame, check_signature
from gesturewire.perception.image_headers import is_costly_to_decode
from gesturewire.server.batcher import Batcher
from gesturewire.server.channel import Channel, ClientGone, CloseCode
from gesturewire.server.memory import FrameMemory
from gesturewire.server.metrics import Metrics
from gesturewire.server.replies import Arrival, Replies
from gesturewire.server.settings import LIMITS, MAX_IN_FLIGHT
from gesturewire_client.protocol import (
    Draining,
    End,
    ErrorCode,
    FrameHeader,
    Modality,
    Ready,
    Reset,
    SessionWarning,
    Start,
    WarningCode,
    split_frame,
)

_STALE_MS = 200.0  # long enough that a burst after a network hiccup is still processed whole
_HEAVY_MS = 60.0  # a camera whose frames cost this much to decode waits like a file
_OVERRUN_COUNTS_S = 1.0  # and so, for this long, does one that has gone past max_in_flight
_WARN_EVERY_S = 10.0
_MAX_TIME_MS = 2.0**53  # past this, float64 cannot tell one millisecond from the next


class Session:
    def __init__(
        self,
        channel: Channel,
        recognizer: Recognizer,
        options: Start,
        batcher: Batcher,
        metrics: Metrics,
        memory: FrameMemory,
    ) -> None:
        self.id = session_id.get()
        self._channel, self._recognizer, self._batcher = channel, recognizer, batcher
        self._memory = memory
        self._stream = GestureStream(recognizer.model, options)
        self.replies = Replies(channel, self.id, recognizer.model.spec, metrics, options.scores)
        self._live = options.mode == "live"
        channel.lossless = not self._live
        self._modalities = recognizer.model.spec.wire_modalities
        self._max_in_flight = MAX_IN_FLIGHT * len(self._modalities)
        self._opened = time.monotonic()
        self._next_seq, self._heavy, self._overran_at = 0, False, -math.inf
        self._warned_at = -math.inf
        self._queue: deque[tuple[Arrival, Frame]] = deque()
        self._has_work, self._has_room = asyncio.Event(), asyncio.Event()
        self._closing: CloseCode | None = None

    async def run(self) -> None:
        spec, gestures = self._recognizer.model.spec, self._stream.gestures
        await self._channel.send(
            Ready(
                session=self.id,
                model=spec.name,
                gestures=gestures,
                fps=spec.fps,
                modalities=list(spec.modalities),
                max_in_flight=self._max_in_flight,
                limits=LIMITS,
            )
        )
        tasks = asyncio.create_task(self._read()), asyncio.create_task(self._work())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._queue.clear()
            self._memory.release()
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

    async def _read(self) -> None:
        while True:
            # Waiting before the read, and not after, leaves a slowed client's next frame in its own buffers.
            while not self._live and len(self._queue) >= self._memory.queue_limit:
                self._has_room.clear()
                await self._has_room.wait()
            message = await self._channel.receive()
            if isinstance(message, bytes):
                await self._accept(message)
            elif isinstance(message, Reset):
                self._stream.clock.restart()
            elif isinstance(message, End):
                self._finish(CloseCode.DONE)
            del message  # It can be 8 MiB, and the next one can be minutes away.

    async def _accept(self, message: bytes) -> None:
        now = time.monotonic()
        self._memory.reserve_for(len(message))
        header = FrameHeader(self._next_seq, round(1000 * (now - self._opened), 2))
        self._next_seq += 1
        try:
            given, image = _split(message)
            header = given or header
            _check(header, image, self._modalities)
        except BadFrame as problem:
            return await self.replies.rejected(Arrival(header.seq, now, header.modality), problem)
        arrival, modality = Arrival(header.seq, now, header.modality), Modality(header.modality)
        moment = self._stream.clock.admit(header.time_ms, modality)
        if (problem_with_times := self._stream.clock.problem) and now - self._warned_at >= _WARN_EVERY_S:
            self._warned_at = now
            await self._channel.send(SessionWarning(code=WarningCode.CLOCK, message=problem_with_times))
        if not moment:
            return await self.replies.passed_over(arrival, "skipped")
        if self._closing:
            return await self.replies.passed_over(arrival, "dropped")
        self._queue.append((arrival, Frame(image, moment, modality)))
        self._has_work.set()
        while self._live and len(self._queue) > self._memory.queue_limit:
            self._overran_at = now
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
            superseded = any(newer.modality is frame.modality for _, newer in self._queue)
            if self._live and superseded and arrival.age_ms() > _STALE_MS:
                await self.replies.passed_over(arrival, "dropped")
            else:
                await self._process(arrival, frame)

    async def _process(self, arrival: Arrival, frame: Frame) -> None:
        floods = time.monotonic() - self._overran_at < _OVERRUN_COUNTS_S
        low_priority = not self._live or floods or self._heavy or is_costly_to_decode(frame.image)
        outcome = await self._batcher.submit(self._recognizer, self._stream, frame, low_priority)
        self._heavy = not isinstance(outcome, Result) or outcome.decode_ms > _HEAVY_MS
        if isinstance(outcome, BadFrame):
            await self.replies.rejected(arrival, outcome)
        elif isinstance(outcome, Exception):
            raise outcome
        else:
            await self.replies.processed(arrival, outcome)


def _split(message: bytes) -> tuple[FrameHeader | None, bytes]:
    try:
        return split_frame(message)
    except ValueError as error:
        raise BadFrame(ErrorCode.BAD_HEADER, str(error)) from None


def _check(header: FrameHeader, image: bytes, modalities: list[Modality]) -> None:
    if not (math.isfinite(header.time_ms) and abs(header.time_ms) < _MAX_TIME_MS):
        problem = f"The capture timestamp is {header.time_ms}: send the time in milliseconds as a big-endian float64."
        raise BadFrame(ErrorCode.BAD_TIMESTAMP, problem)
    if header.modality not in modalities:
        known = " or ".join(f"{modality.label} (modality {modality:d})" for modality in modalities)
        problem = f"The frame has modality {header.modality}, and this model reads only {known}."
        raise BadFrame(ErrorCode.UNSUPPORTED_MODALITY, problem)
    check_signature(image)
