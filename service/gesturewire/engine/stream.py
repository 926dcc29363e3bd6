"""One camera's or file's stream: its options, its clock, its state and its detectors."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gesturewire.arrays import Floats
from gesturewire.engine.clock import FrameClock, FrameTime
from gesturewire.engine.descriptions import describe_faces, describe_hand
from gesturewire.engine.result import Outcome, Result
from gesturewire.engine.state import SensorState
from gesturewire.events.controls import Controls, Outputs
from gesturewire.events.cooldown import FOR_EACH_PERSON_UP_TO_MS, Cooldown
from gesturewire.events.detector import Event
from gesturewire.events.events import EventMaker
from gesturewire.events.selection import Selection
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.perception.budget import EVERY_FRAME_RATE
from gesturewire.perception.decoding import BadFrame, RawFrame, check_frame
from gesturewire.perception.observation import Observation, Person
from gesturewire.perception.region_of_interest import RegionOfInterest
from gesturewire_client.protocol import Control, ErrorCode, Modality, SessionWarning, Start, WarningCode
from gesturewire_client.taught import TaughtGesture

_MISSING_AFTER_TICKS = 3  # A fused model leaves out a modality that has not come for this long.
_MAX_PEOPLE = 4
_MAX_TIME_MS = 2.0**53  # Past this, float64 cannot tell one millisecond from the next.
WARN_EVERY_S = 10.0


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame that its stream's clock has admitted, ready for `Engine.process`."""

    stream: "GestureStream"
    content: RawFrame | Observation
    time: FrameTime
    modality: Modality


BatchProcessor = Callable[[Sequence[Frame]], list[Outcome]]


class GestureStream:
    """A stream from `Engine.stream`, for one thread at a time. Its size is fixed, and it needs no closing."""

    def __init__(
        self,
        spec: ModelSpec,
        options: Start,
        process: BatchProcessor,
        token_rate: float,
        tracks_hands: bool,
        taught: Sequence[TaughtGesture],
    ) -> None:
        self.options, self.process, self._token_rate = options, process, token_rate
        self.max_people = options.max_people or _MAX_PEOPLE
        self.region = RegionOfInterest(options.mirrored, *options.region or ())
        self._selection = Selection.of(spec, options, tracks_hands, taught)
        self._no_taught_scores = {gesture.label: 0.0 for gesture in taught}
        self.gestures = self._selection.reported
        """The labels that this stream reports."""
        self._spec, self._modalities, self._settings = spec, spec.wire_modalities, _detector_settings(spec, options)
        self._clock, self._controls = FrameClock(spec.fps), Controls(options, self._selection)
        self._start_detectors()
        self._sensors: dict[Modality, SensorState] = {}
        self._latest = FrameTime(-math.inf, tick=0, run=0)
        self._warned_at: dict[WarningCode, float] = {}

    @property
    def token_rate(self) -> float:
        """The rate of each person's inference budget. A busy server lowers it, except for a pointer."""
        return EVERY_FRAME_RATE if self.options.pointer else self._token_rate

    @token_rate.setter
    def token_rate(self, rate: float) -> None:
        self._token_rate = rate

    def push(self, frame: RawFrame | Observation, time_ms: float, modality: Modality = Modality.COLOUR) -> Result:
        """Process an RGB array or an image file's bytes, captured at `time_ms` on any clock.

        An `Observation`, such as recorded landmarks, goes straight to the model. A frame that cannot be used raises
        `BadFrame`, and the stream can go on.
        """
        admitted = self.admit(frame, time_ms, modality)
        [outcome] = self.process([admitted]) if admitted else [Result(time_ms, processed=False)]
        if isinstance(outcome, Exception):
            raise outcome
        return replace(outcome, warnings=warnings) if (warnings := self.take_warnings()) else outcome

    def observation(self) -> Observation:
        """What perception found in the latest colour frame. It holds no pixels, and can be pushed to another stream."""
        state = self._sensors[Modality.COLOUR]
        return Observation(state.aspect, state.people, rotation=state.rotation)

    def reset(self) -> None:
        """Start afresh from the next frame, with an empty window and no cooldowns."""
        self._clock.restart()

    def flush(self) -> list[Event]:
        """The gestures that were waiting for more frames when a file ended. It comes before `finish`."""
        return [event for event in self._controls.flush(self._latest.time_ms) if self._cooldown.admit(event)]

    def finish(self) -> list[Control]:
        """The messages that end whatever is still open when the frames run out: poses, pointers and attention."""
        controls, self._controls = self._controls, Controls(self.options, self._selection)
        return controls.close(self._latest.time_ms)

    def admit(self, frame: RawFrame | Observation, time_ms: float, modality: int = Modality.COLOUR) -> Frame | None:
        """Check a frame and give it its tick, without decoding it. None means that it is above the model's rate."""
        if not abs(time_ms) < _MAX_TIME_MS:
            problem = f"The capture timestamp is {time_ms}: send the time in milliseconds as a big-endian float64."
            raise BadFrame(ErrorCode.BAD_TIMESTAMP, problem)
        if modality not in self._modalities:
            known = " or ".join(f"{known.label} (modality {known:d})" for known in self._modalities)
            problem = f"The frame has modality {modality:d}, and this model reads only {known}."
            raise BadFrame(ErrorCode.UNSUPPORTED_MODALITY, problem)
        if isinstance(frame, bytearray | memoryview):
            frame = bytes(frame)
        if not isinstance(frame, Observation):
            check_frame(frame)
        frame_time = self._clock.admit(float(time_ms), Modality(modality))
        return Frame(self, frame, frame_time, Modality(modality)) if frame_time else None

    def take_warnings(self) -> list[SessionWarning]:
        """The warnings that are due. One that still holds is repeated every ten seconds."""
        now, problems = time.monotonic(), {WarningCode.CLOCK: self._clock.problem, WarningCode.ROTATED: self._rotated()}
        due = {
            code: message
            for code, message in problems.items()
            if message and now - self._warned_at.get(code, -math.inf) >= WARN_EVERY_S
        }
        self._warned_at |= dict.fromkeys(due, now)
        return [SessionWarning(code=code, message=message) for code, message in due.items()]

    def state_before(self, frame: Frame) -> SensorState | None:
        """The state that this frame continues from, or None if time has jumped since."""
        state = self._sensors.get(frame.modality)
        return state if state and state.time.run == frame.time.run else None

    def commit_if_still(self, frame: Frame) -> Result | None:
        """The result of a frame that shows an unchanged scene. Any other frame gives None, and changes nothing."""
        began, earlier = time.perf_counter(), self.state_before(frame)
        if not earlier or isinstance(frame.content, Observation) or not earlier.stillness.can_skip(frame.content):
            return None
        return self.commit(frame, earlier._replace(time=frame.time), since_ms(began), 0)

    def commit(self, frame: Frame, state: SensorState, decode_ms: float, inference_ms: float) -> Result:
        """Take the state that a frame has led to, and run the detector on its probabilities."""
        controls = []
        if frame.time.run != self._latest.run:
            controls = self.finish()
            self._restart(frame.time)
        self._sensors[frame.modality] = state
        # One sensor's frames can lag another's, and the detector's time must not run backwards.
        self._latest = max(self._latest, frame.time, key=lambda frame_time: frame_time.time_ms)
        colour = self._sensors.get(Modality.COLOUR, state)
        scored = [(person, self._fused(person, frame.time.tick)) for person in state.people]
        events = self._events.update(self._latest.time_ms, scored)
        if colour.rotation:
            outputs = Outputs([], self.finish(), [])
        else:
            # Filtering after the detector means that an excluded gesture is never mistaken for an allowed one.
            people = colour.people if frame.time.tick - colour.time.tick <= _MISSING_AFTER_TICKS else state.people
            outputs = self._controls.update(self._latest.time_ms, people, events)
        shapes, faces = (outputs.hands, colour.people) if self.options.hands else ([], ())
        # A result has one set of scores: those of someone with a hand up, and among those the likeliest to gesture.
        foremost, probabilities = max(scored, key=lambda pair: (bool(pair[0].hands), -pair[1][0]))
        hands = [hand for person in colour.people if person.id == foremost.id for hand in person.hands]
        scores = dict(zip(self._spec.labels, probabilities.tolist(), strict=True))
        return Result(
            frame.time.time_ms,
            gestures=[event for event in outputs.gestures if self._cooldown.admit(event)],
            controls=controls + outputs.messages,
            scores={**scores, **self._no_taught_scores, **outputs.taught_scores},
            landmarks=self.region.to_client(hands[0].points, colour.aspect) if hands else None,
            hands=[describe_hand(hand, pose, self.region, colour.aspect) for hand, pose in shapes],
            faces=describe_faces(faces, self.region, colour.aspect),
            people=[person for person in colour.people if person.hands or person.face is not None],
            aspect=colour.aspect,
            member_probabilities=state.probabilities[foremost.id],
            decode_ms=decode_ms,
            inference_ms=inference_ms,
        )

    def _rotated(self) -> str | None:
        colour = self._sensors.get(Modality.COLOUR)
        if not (colour and colour.rotation):
            return None
        # Frames are turned before they are unmirrored, so a mirrored stream needs the opposite turn.
        wanted = (self.options.rotation + colour.rotation * (-1 if self.options.mirrored else 1)) % 360
        how = "upside down" if colour.rotation == 180 else "sideways"
        return f"The picture is {how}, so no gestures are reported: turn the camera, or set rotation to {wanted}."

    def _start_detectors(self) -> None:
        cooldown_ms = self._settings.cooldown_ms
        for_each_person = self._settings.model_copy(update={"cooldown_ms": min(cooldown_ms, FOR_EACH_PERSON_UP_TO_MS)})
        self._events, self._cooldown = EventMaker(self._spec, for_each_person), Cooldown(cooldown_ms)

    def _restart(self, frame_time: FrameTime) -> None:
        if frame_time.resets == self._latest.resets:
            self._events = EventMaker(self._spec, self._events.settings)
            self._cooldown.rewind(max(self._latest.time_ms - frame_time.time_ms, 0))
        else:
            self._start_detectors()
        self._sensors, self._latest = {}, frame_time

    def _fused(self, person: Person, tick: int) -> Floats:
        """The mean of the members' probabilities, so that a threshold means the same however many are present."""
        sensors = (sensor for sensor in self._sensors.values() if tick - sensor.time.tick <= _MISSING_AFTER_TICKS)
        present = [row for sensor in sensors for row in sensor.probabilities.get(person.id, {}).values()]
        return sum(present[1:], present[0]) / len(present)


def since_ms(began: float) -> float:
    """The milliseconds since a reading of `time.perf_counter`."""
    return 1000 * (time.perf_counter() - began)


def _detector_settings(spec: ModelSpec, options: Start) -> DetectorSettings:
    changes = options.model_dump(include={"threshold", "smoothing_ms", "cooldown_ms"}, exclude_none=True)
    inherited = spec.detector.thresholds if options.threshold is None else {}
    return spec.detector.model_copy(update={**changes, "thresholds": inherited | options.thresholds})
