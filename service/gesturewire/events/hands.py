"""Follows each tracked hand from frame to frame, for the stages that read hands and not the head's scores."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gesturewire.events.filters import blend
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.poses.features import PALM
from gesturewire.models.poses.network import PoseNetwork
from gesturewire.models.poses.vocabulary import LABELS
from gesturewire.models.taught.repertoire import CONFIDENCE_AT_THRESHOLD, Repertoire
from gesturewire.perception.observation import Person, TrackedHand
from gesturewire_client.protocol import Side

LOST_MS = 300.0
"""A hand that the tracker misses for less than this is taken to be still there."""

LOWEST_FACE_WIDTHS = 2.0
"""A hand whose middle is further below the face's centre is at rest or busy, and gives no command."""

_EDGE_PALMS = 0.25  # With its middle this near the bottom of the view, nearly half of a hand is out of sight.
_ANOTHER_HAND_PALMS = 4.0  # A hand that turns up this far from where it was is a different one under the same id.
_TRAVELLED_PALMS = 0.3
_FORGOTTEN_MS = 1500.0
_AVERAGE_MS = 400.0
_SURE_HANDEDNESS = 0.3


def side_of(handedness: float) -> Side | None:
    if abs(handedness) < _SURE_HANDEDNESS:
        return None
    return "right" if handedness > 0 else "left"


class FollowedHand:
    """One hand as it was last seen. Its size and its side are moving averages."""

    def __init__(self, person: Person, tracked: TrackedHand, network: PoseNetwork) -> None:
        self.person, self.tracked, self._network = person, tracked, network
        self.seen_ms = -math.inf
        self.raised_ms = math.inf
        """Since when it has been in view and able to point."""
        self._first_place, self._has_travelled = _middle_of_palm(tracked), False
        self.place, self.speed = 0j, 0.0
        """The middle of the palm, which moves least when the fingers do, and its speed in palms a second."""
        self.palm = self._handedness = 0.0
        """The palm's length, in frame heights."""
        self.poses: dict[str, float] = {}
        """The probability of each pose in the last frame."""

    def see(self, person: Person, tracked: TrackedHand, time_ms: float) -> None:
        elapsed_ms, place = time_ms - self.seen_ms, _middle_of_palm(tracked)
        self.person, self.tracked, self.seen_ms = person, tracked, time_ms
        self.palm = blend(self.palm, hand_scale(tracked.points), elapsed_ms, _AVERAGE_MS)
        self._handedness = blend(self._handedness, float(tracked.handedness), elapsed_ms, _AVERAGE_MS)
        self.place, self.speed = place, 1000 * abs(place - self.place) / self.palm / max(elapsed_ms, 1)
        self._has_travelled |= abs(place - self._first_place) > _TRAVELLED_PALMS * self.palm
        self.raised_ms = min(self.raised_ms, time_ms) if self.can_point else math.inf
        probabilities = self._network.probabilities(tracked.points, self._handedness).tolist()
        self.poses = dict(zip(LABELS, probabilities, strict=True))

    def add_taught_poses(self, confidences: Mapping[str, float]) -> None:
        """A taught pose that the hand shows takes the place of any built-in one."""
        if max(confidences.values()) > CONFIDENCE_AT_THRESHOLD:
            self.poses = dict.fromkeys(LABELS, 0.0)
        self.poses |= confidences

    @property
    def side(self) -> Side | None:
        return side_of(self._handedness)

    @property
    def is_too_low(self) -> bool:
        lowest = self.person.view.bottom - _EDGE_PALMS * self.palm
        if face := self.person.face:
            lowest = min(lowest, face.centre.imag + LOWEST_FACE_WIDTHS * face.width)
        return float(self.tracked.points.imag.mean()) > lowest

    @property
    def is_raised(self) -> bool:
        """True when the hand can give a command. One that has never moved is a picture."""
        return self.tracked.has_moved and not self.is_too_low

    @property
    def can_point(self) -> bool:
        """A hand that moves with most of the picture can pass for camera shake, so any travel is enough to point.

        That is safe, because a picture of a hand cannot pinch.
        """
        return (self.tracked.has_moved or self._has_travelled) and not self.is_too_low


class HandFollower:
    def __init__(self, network: PoseNetwork, taught: Repertoire) -> None:
        self._network, self._taught = network, taught
        self._hands: dict[tuple[int, int], FollowedHand] = {}

    def update(self, time_ms: float, people: Sequence[Person]) -> list[FollowedHand]:
        """The hands in this frame, with each person's lead hand first, and then those that were seen lately."""
        seen = {}
        for person in people:
            for tracked in (hand for hand in person.hands if np.isfinite(hand.points).all()):
                hand = self._hands.pop((person.id, tracked.id), None)
                if not hand or abs(_middle_of_palm(tracked) - hand.place) > _ANOTHER_HAND_PALMS * hand.palm:
                    hand = FollowedHand(person, tracked, self._network)
                hand.see(person, tracked, time_ms)
                if self._taught.pose_labels:
                    hand.add_taught_poses(self._taught.pose_confidences(tracked.points))
                seen[person.id, tracked.id] = hand
        for hand in self._hands.values():
            hand.raised_ms = math.inf if time_ms - hand.seen_ms > LOST_MS else hand.raised_ms
        self._hands = seen | {key: hand for key, hand in self._hands.items() if time_ms - hand.seen_ms < _FORGOTTEN_MS}
        return list(self._hands.values())


def _middle_of_palm(hand: TrackedHand) -> complex:
    return complex(hand.points[PALM].mean())
