"""The one step from encoded frames to events. Serving, evaluation and tests all run it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Floats, Pixels, Points
from gesturewire.frames import BadFrame, decode_frame
from gesturewire.models.base import EncoderInput, Model
from gesturewire.recognition.clock import Moment
from gesturewire.recognition.detector import Event
from gesturewire.recognition.session import Session


@dataclass(frozen=True, slots=True)
class Frame:
    image: bytes
    moment: Moment
    """From the session's clock."""


@dataclass(frozen=True, slots=True)
class Result:
    events: list[Event]
    probabilities: Floats
    landmarks: Points | None
    """As fractions of the upright frame, mirrored if the stream is."""
    decode_ms: float
    inference_ms: float
    """For the whole batch, since the frame waited for all of it."""


class Recognizer:
    def __init__(self, model: Model) -> None:
        self.model = model

    def step(self, batch: Sequence[tuple[Session, Frame]]) -> list[Result | BadFrame]:
        """Process at most one frame of each session. A bad frame leaves its session as it was.

        Threads may step at the same time if they share no session.
        """
        decoded = [self._decode(session, frame) for session, frame in batch]
        good = [(*item, *pixels) for item, pixels in zip(batch, decoded, strict=True) if isinstance(pixels, tuple)]
        results = iter(self._recognise(good) if good else [])
        return [outcome if isinstance(outcome, BadFrame) else next(results) for outcome in decoded]

    def _decode(self, session: Session, frame: Frame) -> tuple[Pixels, float] | BadFrame:
        began, options = time.perf_counter(), session.options
        try:
            pixels = decode_frame(frame.image, self.model.working_side, options.rotation, options.mirrored)
        except BadFrame as error:
            return error
        return pixels, 1000 * (time.perf_counter() - began)

    def _recognise(self, batch: Sequence[tuple[Session, Frame, Pixels, float]]) -> list[Result]:
        began = time.perf_counter()
        inputs = []
        for session, frame, pixels, _ in batch:
            elapsed_ms = session.advance(frame.moment)
            inputs.append(EncoderInput(pixels, elapsed_ms, session.carry))
        features = self.model.encode(inputs)
        windows = [session.remember(feature) for (session, *_), feature in zip(batch, features, strict=True)]
        probabilities = self.model.classify(np.stack(windows))
        inference_ms = 1000 * (time.perf_counter() - began)
        return [
            Result(session.detect(scores), scores, self._landmarks(session), decode_ms, inference_ms)
            for (session, *_, decode_ms), scores in zip(batch, probabilities, strict=True)
        ]

    def _landmarks(self, session: Session) -> Points | None:
        points = self.model.landmarks(session.carry)
        return 1 - points.conjugate() if points is not None and session.options.mirrored else points
