"""Follows one hand from frame to frame: by optical flow while that can be trusted, and else by the landmark network."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gesturewire.arrays import Pixels, Points
from gesturewire.perception.hand_networks import Hand, Palm
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.optical_flow import Flow, FlowPatch
from gesturewire.regions import Region, View

_MIN_PRESENCE = 0.5
_MAX_FLOW_ERROR = 0.4
_USELESS_FLOW_ERROR = 0.7  # Past this, optical flow cannot even tell where to measure.
_MAX_MISS = 0.1  # Flow agrees with a measurement if it is within this share of the region's side.
_MAX_FLOW_STEP_MS = 110.0  # Over a longer gap between frames, flow loses the hand too often.
_MAX_LEAD_MS = 130.0


class HandSensors(Protocol):
    """Everything that the tracker reads from pixels. The simulator has its own, so training runs the real policy."""

    def find_palms(self, views: Sequence[View], size: int) -> list[list[Palm]]: ...

    def find_landmarks(self, views: Sequence[View]) -> list[Hand]: ...

    def take_patch(self, frame: Pixels, region: Region) -> FlowPatch: ...

    def find_flow(self, earlier: FlowPatch, later: FlowPatch, points: Points) -> Flow: ...


class LandmarkRequest(NamedTuple):
    region: Region
    expected: Points | None = None
    """Where optical flow put the landmarks, so that the measurement can check it."""


class HandTrack(NamedTuple):
    """One hand that is being followed, in the pixels of its view's picture."""

    hand: Hand
    region: Region
    """The square around the hand. Only the landmark network turns or resizes it."""
    flow_patch: FlowPatch | None
    """The picture of the hand in the last frame."""
    velocity: complex = 0
    """In pixels a millisecond."""
    flow_agreed: bool = False
    """True when flow predicted the last measurement. It fails to while a hand turns over or changes shape."""
    flowed_ms: float = 0
    """The time since the landmark network last ran."""
    flow_error: float = 0
    """Summed over that time."""

    @classmethod
    def of(cls, sensors: HandSensors, hand: Hand, frame: FrameMotion) -> "HandTrack":
        region = hand.region()
        return cls(hand, region, sensors.take_patch(frame.pixels, region))

    def rescaled(self, factor: float) -> "HandTrack":
        region = Region(self.region.centre * factor, self.region.across * factor)
        return HandTrack(self.hand.moved_to(self.hand.points * factor), region, None, self.velocity * factor)

    def advance(
        self, sensors: HandSensors, frame: FrameMotion, affordable: bool, max_flow_ms: float
    ) -> "HandTrack | LandmarkRequest":
        """Move the hand into a new frame by optical flow, or ask for the landmark network to measure it there."""
        # Half of the last step is near the truth whether the hand keeps going or stops dead.
        ahead = self.region.shifted(0.5 * self.velocity * min(frame.elapsed_ms, _MAX_LEAD_MS))
        if not self.flow_patch or (affordable and frame.elapsed_ms >= _MAX_FLOW_STEP_MS):
            return LandmarkRequest(ahead)
        patch, flowed_ms = sensors.take_patch(frame.pixels, ahead), self.flowed_ms + frame.elapsed_ms
        flow = sensors.find_flow(self.flow_patch, patch, self.hand.points)
        error, moved = self.flow_error + flow.error, self.region.shifted(flow.moved)
        if not affordable or (self.flow_agreed and error < _MAX_FLOW_ERROR and flowed_ms < max_flow_ms):
            hand, velocity = self.hand.moved_to(flow.points), flow.moved / max(frame.elapsed_ms, 30)
            return HandTrack(hand, moved, patch, velocity, self.flow_agreed, flowed_ms, error)
        return LandmarkRequest(ahead) if flow.error > _USELESS_FLOW_ERROR else LandmarkRequest(moved, flow.points)

    def measured(
        self, sensors: HandSensors, hand: Hand, request: LandmarkRequest, frame: FrameMotion
    ) -> "HandTrack | None":
        """The track after the landmark network has measured its hand, or None if it found the hand gone."""
        if hand.presence < _MIN_PRESENCE:
            return None
        count = len(hand.points)
        miss = math.inf if request.expected is None else np.abs(request.expected - hand.points).sum() / count
        velocity = complex((hand.points - self.hand.points).sum()) / count / max(frame.elapsed_ms, 30)
        agreed = bool(miss < _MAX_MISS * self.region.side)
        return HandTrack.of(sensors, hand, frame)._replace(velocity=velocity, flow_agreed=agreed)

    def is_at(self, region: Region) -> bool:
        """True when the region is around this same hand."""
        return abs(region.centre - self.region.centre) < 0.3 * max(self.region.side, 0.7 * region.side)
