"""Recognises a camera's gestures with an engine in this process, which the cameras take turns on."""

import asyncio
import logging
import secrets
import time
from functools import partial
from itertools import count

from gesturewire.engine.engine import Engine
from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.tracking import Tracking
from gesturewire.perception.decoding import BadFrame
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.dropped_frames import DroppedFrames
from gesturewire.runtime.messages import gesture_message, stage_times_ms
from gesturewire.server.settings import MAX_IN_FLIGHT
from gesturewire.watch.camera import Camera

log = logging.getLogger(__name__)


class InProcessRecogniser:
    def __init__(self, camera: Camera, engine: Engine, dispatcher: Dispatcher) -> None:
        self._camera, self._engine, self._dispatcher = camera, engine, dispatcher
        self._stream = engine.stream(camera.config.to_start(), model="default")
        self._dropped = DroppedFrames()
        self._session, self._gestures = secrets.token_hex(8), count(1)
        self._closed = asyncio.Event()

    def close(self) -> None:
        """Take no more frames, and have `run` return."""
        self._closed.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            submitting = tasks.create_task(self._submit_frames())
            await self._closed.wait()
            submitting.cancel()

    async def _submit_frames(self) -> None:
        self._camera.describe(self._stream.gestures)
        self._camera.feed.take(self._engine.spec.fps)
        for seq in count():
            capture = await self._camera.feed.next()
            answer = partial(self._answer, seq % 2**32, capture.captured_at, time.monotonic())
            if self._engine.tracking is Tracking.AUTO:
                self._stream.token_rate = self._dispatcher.meter.token_rate()
            try:
                frame = self._stream.admit(capture.image, capture.time_ms)
            except BadFrame as problem:
                answer(problem)
                continue
            if frame:
                self._dispatcher.submit(frame, answer, MAX_IN_FLIGHT)
            else:
                self._camera.count_frame("skipped", capture.captured_at)

    def _answer(self, seq: int, captured_at: float, submitted_at: float, outcome: Outcome | None) -> None:
        camera = self._camera
        if outcome is None:
            camera.count_frame("dropped", captured_at)
            if overloaded := self._dropped.add(time.monotonic()):
                camera.warn(overloaded)
        elif isinstance(outcome, Exception):
            if not (isinstance(outcome, BadFrame) or camera.recognition.problem):
                log.error("The engine failed on a frame", exc_info=outcome, extra={"camera": camera.name})
            camera.recognition.fail(str(outcome) if isinstance(outcome, BadFrame) else "The engine failed.")
            camera.count_frame("rejected", captured_at)
        else:
            camera.count_frame("processed", captured_at)
            self._report(outcome, seq, captured_at, submitted_at)

    def _report(self, result: Result, seq: int, captured_at: float, submitted_at: float) -> None:
        camera = self._camera
        for warning in self._stream.take_warnings():
            camera.warn(warning)
        for control in result.controls:
            camera.publish(control, captured_at)
        for event in result.gestures:
            stages_ms = stage_times_ms(result, round(1000 * (time.monotonic() - submitted_at), 2))
            gesture_id = f"{self._session}-{next(self._gestures)}"
            camera.publish(gesture_message(event, gesture_id, seq, stages_ms), captured_at)
