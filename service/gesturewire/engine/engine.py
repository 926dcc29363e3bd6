"""The one step from encoded frames to events. Serving, evaluation and tests all run it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gesturewire.arrays import Depths, Floats, Pixels, Points
from gesturewire.engine.clock import FrameTime
from gesturewire.engine.model_state import ModelState, begin_move, finish_moves
from gesturewire.engine.stream import GestureStream
from gesturewire.models.base import EncoderInput, Model
from gesturewire.outputs.detector import Event
from gesturewire.perception.decoding import decode_frame
from gesturewire.perception.stillness import StillScene
from gesturewire_client.protocol import Modality


@dataclass(frozen=True, slots=True)
class Frame:
    image: bytes
    moment: FrameTime
    """From the session's clock."""
    modality: Modality = Modality.COLOUR


@dataclass(frozen=True, slots=True)
class Result:
    events: list[Event]
    probabilities: Floats
    landmarks: Points | None
    """With the `scores` option: as fractions of the upright frame, mirrored if the stream is."""
    decode_ms: float
    inference_ms: float
    """For the whole batch, since the frame waited for all of it."""


Outcome = Result | Exception
"""A `BadFrame` is the client's mistake; any other exception is ours."""


class _Decoded(NamedTuple):
    session: GestureStream
    frame: Frame
    pixels: Pixels | Depths
    decode_ms: float


class Recognizer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._working_side = max(member.working_side for member in model.members)

    def step(self, batch: Sequence[tuple[GestureStream, Frame]]) -> list[Outcome]:
        """Process at most one frame of each session. A frame that fails leaves every session as it would have been.

        Threads may step at the same time if they share no session.
        """
        decoded = [self._decode(session, frame) for session, frame in batch]
        outcomes = iter(self._recognise([item for item in decoded if isinstance(item, _Decoded)]))
        return [next(outcomes) if isinstance(item, _Decoded) else item for item in decoded]

    def _decode(self, session: GestureStream, frame: Frame) -> _Decoded | Outcome:
        """A frame of an unchanged scene needs no more than a glimpse, and so has its outcome at once."""
        began, options = time.perf_counter(), session.options
        try:
            if rested := self._rested_lanes(session, frame):
                return self._commit(session, frame, rested, 1000 * (time.perf_counter() - began), 0)
            pixels = decode_frame(frame.image, self._working_side, options.rotation, options.mirrored, frame.modality)
        except Exception as error:
            return error
        return _Decoded(session, frame, pixels, 1000 * (time.perf_counter() - began))

    def _rested_lanes(self, session: GestureStream, frame: Frame) -> dict[str, ModelState] | None:
        if not session.still_scene or any(lane.moment.run != frame.moment.run for lane in session.lanes.values()):
            return None
        if not session.still_scene.shows(frame.image):
            return None
        return {name: replace(lane, moment=frame.moment) for name, lane in session.lanes.items()}

    def _recognise(self, batch: Sequence[_Decoded]) -> list[Outcome]:
        began = time.perf_counter()
        try:
            moved = self._move_lanes(batch)
        except Exception as error:
            # No session has changed yet, so each can try again alone, and only the culprit fails.
            return [error] if len(batch) == 1 else [self._recognise([item])[0] for item in batch]
        inference_ms = 1000 * (time.perf_counter() - began)
        outcomes = []
        for (session, frame, _, decode_ms), lanes in zip(batch, moved, strict=True):
            resting = all(
                member.name in lanes and member.at_rest(lanes[member.name].carry) for member in self.model.members
            )
            session.still_scene = StillScene(frame.image) if resting else None
            outcomes.append(self._commit(session, frame, lanes, decode_ms, inference_ms))
        return outcomes

    def _move_lanes(self, batch: Sequence[_Decoded]) -> list[dict[str, ModelState]]:
        moved: list[dict[str, ModelState]] = [{} for _ in batch]
        for member in self.model.members:
            places = [place for place, item in enumerate(batch) if item.frame.modality == member.modality]
            moves, inputs = [], []
            for session, frame, pixels, _ in (batch[place] for place in places):
                moves.append(
                    move := begin_move(member, self.model.spec.fps, session.lanes.get(member.name), frame.moment)
                )
                inputs.append(EncoderInput(pixels, move.elapsed_ms, move.carry))
            lanes = finish_moves(member, moves, member.encode(inputs)) if moves else []
            for place, lane in zip(places, lanes, strict=True):
                moved[place][member.name] = lane
        return moved

    def _commit(
        self, session: GestureStream, frame: Frame, lanes: dict[str, ModelState], decode_ms: float, inference_ms: float
    ) -> Outcome:
        try:
            probabilities, events = session.commit(lanes, frame.moment)
            landmarks = self._landmarks(session) if session.options.scores else None
        except Exception as error:
            return error
        return Result(events, probabilities, landmarks, decode_ms, inference_ms)

    def _landmarks(self, session: GestureStream) -> Points | None:
        for member in self.model.members:
            if (lane := session.lanes.get(member.name)) and (points := member.landmarks(lane.carry)) is not None:
                return 1 - points.conjugate() if session.options.mirrored else points
        return None
