"""Decides which pose a hand is holding, from the pose network's answers for single frames."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.hands import LOST_MS, FollowedHand
from gesturewire.models.poses.features import TIPS

THRESHOLD = 0.6
"""The probability at which a hand shows a pose."""

# A pose starts once the hand has stayed in it for this long, within these many palms. A hand that is passing from one
# pose to another does not.
_STEADY_MS, _STEADY_PLACE, _STEADY_FINGERS = 190.0, 0.35, 0.25
# Hysteresis: it ends when it has been under this share of its threshold for this long, or the hand has moved away.
_KEPT_ABOVE, _RELEASED_MS, _KEPT_PLACE = 0.4, 190.0, 1.5


@dataclass(eq=False, slots=True)
class HeldPose:
    label: str
    formed_ms: float
    place: complex
    fingertips: Points
    """Their places from the middle of the palm, when the pose formed."""
    confidence: float


@dataclass(slots=True)
class PoseHolder:
    """One hand's poses."""

    thresholds: Mapping[str, float]
    held: HeldPose | None = None
    spent: str | None = None
    """The pose whose gesture has fired. It cannot fire again until the hand has left that shape."""
    shown_ms: dict[str, float] = field(default_factory=dict)
    """When each pose was last likely enough to be kept."""
    _forming: HeldPose | None = None

    def shape(self, hand: FollowedHand) -> str | None:
        """The pose that the hand showed in its last frame, whether or not it is holding it."""
        label = max(hand.poses, key=hand.poses.__getitem__)
        return label if hand.poses[label] > self.thresholds.get(label, math.inf) else None

    def update(self, hand: FollowedHand, time_ms: float) -> None:
        if time_ms - hand.seen_ms > LOST_MS:
            self.held = self._forming = None
        if hand.seen_ms < time_ms:
            return
        for label, threshold in self.thresholds.items():
            if hand.is_raised and hand.poses[label] > _KEPT_ABOVE * threshold:
                self.shown_ms[label] = time_ms
        if self.spent and self._is_released(self.spent, time_ms):
            self.spent = None
        held = self.held
        if held and (self._is_released(held.label, time_ms) or abs(hand.place - held.place) > _KEPT_PLACE * hand.palm):
            self.held = self._forming = None
        forming = self._forming = self._formed(hand, time_ms)
        if (
            forming
            and time_ms - forming.formed_ms >= _STEADY_MS
            and not (self.held and self.held.label == forming.label)
        ):
            self.held = forming
        if self.held:
            self.held.confidence = max(self.held.confidence, hand.poses[self.held.label])

    def _is_released(self, label: str, time_ms: float) -> bool:
        return time_ms - self.shown_ms[label] >= _RELEASED_MS

    def _formed(self, hand: FollowedHand, time_ms: float) -> HeldPose | None:
        """The pose that has been forming, if the hand has kept still in it, or else one that begins now."""
        if not (hand.is_raised and (label := self.shape(hand))):
            return None
        pose, fingertips = self._forming, hand.tracked.points[TIPS] - hand.place
        if (
            pose
            and pose.label == label
            and abs(hand.place - pose.place) < _STEADY_PLACE * hand.palm
            and np.abs(fingertips - pose.fingertips).max() < _STEADY_FINGERS * hand.palm
        ):
            return pose
        return HeldPose(label, time_ms, hand.place, fingertips, hand.poses[label])
