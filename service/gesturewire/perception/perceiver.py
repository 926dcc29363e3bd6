"""The part of encoding that is not learned here: from frames to hands, motion maps and features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.models.base import EncoderInput
from gesturewire.models.hands.features import FeatureStream
from gesturewire.perception.hand_networks import HandNetworks
from gesturewire.perception.hand_tracker import Track, track_hands
from gesturewire.perception.motion import MotionSensor, make_thumbnail
from gesturewire.perception.motion_regions import FrameMotion

_State = TypeVar("_State")


@dataclass(slots=True)
class EncoderState:
    width: int = 1
    height: int = 1
    track: Track = field(default_factory=Track)
    motion: MotionSensor = field(default_factory=MotionSensor)
    features: FeatureStream = field(default_factory=FeatureStream)
    calm_ms: float = 0
    """For how long there has been no hand and no movement."""

    def __copy__(self) -> "EncoderState":
        track = _twin(self.track)
        track.search, track.budget = _twin(track.search), _twin(track.budget)
        return EncoderState(self.width, self.height, track, _twin(self.motion), _twin(self.features), self.calm_ms)

    @property
    def points(self) -> Points | None:
        """The hand, in frame heights."""
        return self.track.hand.points / self.height if self.track.hand else None

    def fit_to(self, width: int, height: int) -> None:
        """A stream that changes resolution keeps its hand; one that changes shape is a new view."""
        if abs(width * self.height / (height * self.width) - 1) < 0.02:
            self.track.rescale(height / self.height)
        else:
            self.track = Track(budget=self.track.budget)
            self.motion, self.features = MotionSensor(), FeatureStream()
        self.width, self.height = width, height


def observe(networks: HandNetworks, inputs: Sequence[EncoderInput]) -> tuple[Floats, Floats]:
    """Each frame's features and motion maps."""
    maps, streams = [], []
    for frame in inputs:
        pixels = np.asarray(frame.pixels, np.uint8)
        height, width = pixels.shape[:2]
        if (width, height) != (frame.carry.width, frame.carry.height):
            frame.carry.fit_to(width, height)
        maps.append(frame.carry.motion.update(make_thumbnail(pixels), frame.elapsed_ms))
        streams.append((frame.carry.track, FrameMotion(pixels, maps[-1][0], frame.elapsed_ms)))
    track_hands(networks, streams)
    features = []
    for frame, frame_maps in zip(inputs, maps, strict=True):
        carry, hand = frame.carry, frame.carry.track.hand
        carry.calm_ms = 0 if hand or not carry.track.search.since_motion_ms else carry.calm_ms + frame.elapsed_ms
        if carry.track.switched:
            carry.features.forget_hand()
        handedness, aspect = hand.handedness if hand else 0, carry.width / carry.height
        features.append(carry.features.update(carry.points, handedness, frame_maps, aspect, frame.elapsed_ms))
    return np.array(features), np.array(maps)


def _twin(state: _State) -> _State:
    """`copy.copy` at a fraction of its cost."""
    twin = object.__new__(type(state))
    twin.__dict__.update(state.__dict__)
    return twin
