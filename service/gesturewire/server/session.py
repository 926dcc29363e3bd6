"""One admitted connection: a reader that submits its frames, and a writer that sends their answers."""

import asyncio
import logging
import math
import time
from collections import deque
from contextlib import suppress
from functools import partial

from gesturewire.engine.engine import Engine
from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.tracking import Tracking
from gesturewire.logs import session_id
from gesturewire.perception.decoding import BadFrame
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.dropped_frames import DroppedFrames
from gesturewire.server.channel import Channel, ClientGone, CloseCode, Refusal
from gesturewire.server.memory import FrameMemory
from gesturewire.server.metrics import Metrics
from gesturewire.server.replies import Arrival, Replies
from gesturewire.server.settings import LIMITS, MAX_IN_FLIGHT
from gesturewire_client.protocol import Draining, End, ErrorCode, FrameHeader, Ready, Reset, Start, split_frame

_MAX_UNSENT = 16  # With this many answers unsent, the client is not reading, and so the server stops reading too.
_PAUSED_AFTER_S = 2.0

log = logging.getLogger(__name__)


class Session:
    def __init__(
        self,
        channel: Channel,
        engine: Engine,
        options: Start,
        dispatcher: Dispatcher,
        metrics: Metrics,
        memory: FrameMemory,
    ) -> None:
        self.id = session_id.get()
        self.replies = Replies(channel, self.id, engine.spec.name, metrics, options)
        self._channel, self._spec, self._dispatcher, self._memory = channel, engine.spec, dispatcher, memory
        self._stream, self._lossless = engine.stream(options), options.mode == "lossless"
        self._follows_load = engine.tracking is Tracking.AUTO and not self._lossless and dispatcher.sheds
        self._opened, self._next_seq = time.monotonic(), 0
        self._unanswered = 0
        self._answers: deque[tuple[Arrival, Outcome | None]] = deque()
        self._has_answers, self._has_room = asyncio.Event(), asyncio.Event()
        self._closing: CloseCode | None = None
        self._refusal: Refusal | None = None
        self._dropped = DroppedFrames()
        self._first_frame_at, self._last_answered_at = math.inf, -math.inf

    def streaming_for_s(self, now: float) -> float | None:
        """How long this has been sending live frames, or None if it is a file, has paused or is closing."""
        return None if self._lossless or self._closing or self._is_paused(now) else now - self._first_frame_at

    def _is_paused(self, now: float) -> bool:
        # A client that waits for its acks is silent too, but then the server is the cause.
        return not self._unanswered and now - self._last_answered_at >= _PAUSED_AFTER_S

    async def run(self) -> None:
        await self._channel.send(
            Ready(
                session=self.id,
                model=self._spec.name,
                gestures=self._stream.gestures,
                fps=self._spec.fps,
                modalities=list(self._spec.modalities),
                max_in_flight=MAX_IN_FLIGHT * len(self._spec.modalities),
                limits=LIMITS,
            )
        )
        tasks = [asyncio.create_task(job) for job in (self._read(), self._write(), self._channel.time_out_when_idle())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._dispatcher.scheduler.remove(self._stream)
            self._memory.release()
            outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        if failure := next((outcome for outcome in outcomes if isinstance(outcome, Exception)), None):
            raise failure
        assert self._closing
        if self._closing is CloseCode.DONE:
            await self.replies.send_gestures(self._stream.flush())
        for control in self._stream.finish():
            await self._channel.send(control)
        if self._refusal:
            raise self._refusal
        await self._channel.close(self._closing, self.replies.summary() if self._closing is CloseCode.DONE else None)

    async def drain(self, deadline_s: float) -> None:
        """Ask the client to reconnect, and close once the frames already accepted are answered."""
        with suppress(ClientGone):
            await self._channel.send(Draining(deadline_ms=1000 * deadline_s))
        self._finish(CloseCode.RESTARTING)

    def shed(self, refusal: Refusal) -> None:
        """Close with this refusal at once, since answering the queued frames would hold up those who stay."""
        self._refusal = refusal
        self._finish(refusal.close_code)

    def _finish(self, code: CloseCode) -> None:
        self._closing = self._closing or code
        self._has_answers.set()

    async def _read(self) -> None:
        while True:
            # Backpressure: waiting before the read, and not after, leaves the next frame in the client's own buffers.
            while len(self._answers) >= _MAX_UNSENT or (self._lossless and self._queue_is_full()):
                self._has_room.clear()
                await self._has_room.wait()
            self._handle(await self._channel.receive(may_flood=self._lossless))

    def _queue_is_full(self) -> bool:
        return self._dispatcher.scheduler.queued(self._stream) >= self._memory.queue_limit

    def _handle(self, message: bytes | Start | Reset | End) -> None:
        if isinstance(message, bytes):
            self._submit(message)
        elif isinstance(message, Reset):
            self._stream.reset()
        elif isinstance(message, End):
            self._finish(CloseCode.DONE)

    def _submit(self, message: bytes) -> None:
        now = time.monotonic()
        if self._is_paused(now):
            self._first_frame_at = now
        self._memory.reserve_for(len(message))
        header = FrameHeader(self._next_seq, round(1000 * (now - self._opened), 2))  # A bare image gets this one.
        self._next_seq, self._unanswered = self._next_seq + 1, self._unanswered + 1
        try:
            given, image = _split(message)
            header = given or header
            frame = self._stream.admit(image, header.time_ms, header.modality)
        except BadFrame as problem:
            return self._answer(Arrival(header.seq, now, header.modality), problem.detached())
        answer = partial(self._answer, Arrival(header.seq, now, header.modality))
        if not frame:
            return answer(Result(header.time_ms, processed=False))
        if self._follows_load:
            self._stream.token_rate = self._dispatcher.meter.token_rate()
        return answer(None) if self._closing else self._dispatcher.submit(frame, answer, self._memory.queue_limit)

    def _answer(self, arrival: Arrival, outcome: Outcome | None) -> None:
        self._answers.append((arrival, outcome))
        self._has_answers.set()

    async def _write(self) -> None:
        while (self._unanswered or not self._closing) and not self._refusal:
            if not self._answers:
                self._has_answers.clear()
                await self._has_answers.wait()
                continue
            self._has_room.set()
            for warning in self._stream.take_warnings():
                await self._channel.send(warning)
            arrival, outcome = self._answers.popleft()
            if outcome is None and not self._closing and (overloaded := self._dropped.add(time.monotonic())):
                log.warning("Dropping a session's frames", extra={"load": round(self._dispatcher.meter.load(), 2)})
                await self._channel.send(overloaded)
            await self.replies.answer(arrival, outcome)
            self._unanswered, self._last_answered_at = self._unanswered - 1, time.monotonic()


def _split(message: bytes) -> tuple[FrameHeader | None, bytes]:
    try:
        return split_frame(message)
    except ValueError as error:
        raise BadFrame(ErrorCode.BAD_HEADER, str(error)) from None
