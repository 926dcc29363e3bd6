"""Reads the pose that each hand shows, and proposes those that are being held."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.candidates import Attempt, Candidate, Source
from gesturewire.events.config import PoseConfig
from gesturewire.events.follower import FollowedHand
from gesturewire.models.poses.network import shipped_network
from gesturewire.models.poses.vocabulary import LABELS
from gesturewire.models.taught.repertoire import CONFIDENCE_AT_THRESHOLD, Repertoire
from gesturewire.perception.observation import TrackedHand

_PALMS = [LABELS.index("stop"), LABELS.index("four")]  # Some people hold a palm up with the thumb folded.
_THUMB_TIP, _INDEX_FINGER = 4, [6, 7, 8]


class PoseReader:
    """Runs the pose network only when asked, and once for each sighting. `thresholds` names the poses to look for."""

    def __init__(self, taught: Repertoire, thresholds: Mapping[str, float], config: PoseConfig) -> None:
        self._config = config
        self.look_for(taught, thresholds)

    def look_for(self, taught: Repertoire, thresholds: Mapping[str, float]) -> None:
        self._taught, self._thresholds = taught, thresholds
        self._read = WeakKeyDictionary[FollowedHand, tuple[TrackedHand, dict[str, float]]]()

    def probabilities(self, hand: FollowedHand) -> dict[str, float]:
        """The probability of each pose, in the last frame that had the hand."""
        if hand not in self._read or self._read[hand][0] is not hand.tracked:
            self._read[hand] = hand.tracked, self._score(hand)
        return self._read[hand][1]

    def pose(self, hand: FollowedHand) -> str | None:
        """The pose that the hand shows, whether or not it is holding it."""
        probabilities = self.probabilities(hand)
        label = max(probabilities, key=probabilities.__getitem__)
        return label if probabilities[label] > self._thresholds.get(label, math.inf) else None

    def keeps(self, hand: FollowedHand, label: str) -> bool:
        """True when the hand is near enough to a pose to go on holding it."""
        return self.probabilities(hand)[label] > self._config.kept_share * self._thresholds[label]

    def rules_out(self, hand: FollowedHand, label: str) -> bool:
        """True when the hand's shape is plainly not that of this label of the head's."""
        points = hand.tracked.points
        if label == "stop":  # The hand's side is left out, since the tracker gets that wrong now and then.
            return bool(shipped_network().probabilities(points)[_PALMS].sum() <= self._config.least_palm)
        if label == "thumb_up":
            gap = np.abs(points[_INDEX_FINGER] - points[_THUMB_TIP]).min()
            return bool(gap < self._config.least_thumb_gap * hand.palm)
        return False

    def _score(self, hand: FollowedHand) -> dict[str, float]:
        taught = self._taught.pose_confidences(hand.tracked.points)
        # A taught pose that the hand shows takes the place of any built-in one.
        if max(taught.values(), default=0) > CONFIDENCE_AT_THRESHOLD:
            return dict.fromkeys(LABELS, 0.0) | taught
        built_in = shipped_network().probabilities(hand.tracked.points, hand.handedness)
        return dict(zip(LABELS, built_in.tolist(), strict=True)) | taught


@dataclass(slots=True)
class _SteadyPose:
    attempt: Attempt
    place: complex
    fingertips: Points
    """Both are as they were when the pose formed, in frame heights, since the palm's average length lags."""
    shown_ms: float


class PoseDetector:
    def __init__(self, reader: PoseReader, config: PoseConfig, sees_low_hands: bool = False) -> None:
        self._reader, self._config, self._sees_low_hands = reader, config, sees_low_hands
        self._forming: dict[FollowedHand, _SteadyPose] = {}
        self._held: dict[FollowedHand, _SteadyPose] = {}

    def update(self, time_ms: float, hands: Sequence[FollowedHand]) -> list[Candidate]:
        """A candidate for each pose that is held, in every frame for as long as it is."""
        present = [hand for hand in hands if not hand.is_lost(time_ms)]
        self._forming = {hand: self._forming[hand] for hand in present if hand in self._forming}
        self._held = {hand: self._held[hand] for hand in present if hand in self._held}
        for hand in present:
            if hand.seen_ms == time_ms:
                self._keep_or_release(hand, time_ms)
                self._form(hand, time_ms)
        return [Candidate(held.attempt, held.shown_ms, hand.person, hand) for hand, held in self._held.items()]

    def _can_pose(self, hand: FollowedHand) -> bool:
        return hand.tracked.has_moved if self._sees_low_hands else hand.is_raised

    def _keep_or_release(self, hand: FollowedHand, time_ms: float) -> None:
        if not (held := self._held.get(hand)):
            return
        if self._can_pose(hand) and self._reader.keeps(hand, held.attempt.label):
            self._note(held, hand, time_ms)
        has_moved_away = abs(hand.place - held.place) > self._config.kept_place * hand.palm
        if has_moved_away or time_ms - held.shown_ms >= self._config.released_ms:
            del self._held[hand]
            self._forming.pop(hand, None)

    def _form(self, hand: FollowedHand, time_ms: float) -> None:
        pose = self._forming.pop(hand, None)
        if not (self._can_pose(hand) and (label := self._reader.pose(hand))):
            return
        if not (pose and pose.attempt.label == label and self._is_steady(pose, hand)):
            attempt = Attempt(label, Source.POSE, time_ms, 0)
            pose = _SteadyPose(attempt, hand.place, hand.fingertips * hand.palm, time_ms)
        self._forming[hand] = pose
        self._note(pose, hand, time_ms)
        is_new = hand not in self._held or self._held[hand].attempt.label != label
        if is_new and time_ms - pose.attempt.start_ms >= self._config.steady_ms:
            self._held[hand] = pose

    def _note(self, pose: _SteadyPose, hand: FollowedHand, time_ms: float) -> None:
        pose.shown_ms = time_ms
        pose.attempt.confidence = max(pose.attempt.confidence, self._reader.probabilities(hand)[pose.attempt.label])

    def _is_steady(self, pose: _SteadyPose, hand: FollowedHand) -> bool:
        has_stayed = abs(hand.place - pose.place) < self._config.steady_place * hand.palm
        fingers_moved = np.abs(hand.fingertips - pose.fingertips / hand.palm).max()
        return has_stayed and bool(fingers_moved < self._config.steady_fingers)
