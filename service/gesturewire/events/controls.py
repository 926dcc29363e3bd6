"""The stages after the detector, which a client asks for in `start`: wake, poses, pointers and taught gestures."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gesturewire.events.detector import Event
from gesturewire.events.hands import FollowedHand, HandFollower
from gesturewire.events.holds import Holds
from gesturewire.events.pointer import PersonPointer
from gesturewire.events.precedence import Precedence
from gesturewire.events.selection import Selection
from gesturewire.events.spotting import Spotter
from gesturewire.events.wake import Wakefulness
from gesturewire.models.hands.vocabulary import POSES
from gesturewire.models.poses.network import shipped_network
from gesturewire.models.poses.vocabulary import OPTIONAL_POSES
from gesturewire.perception.observation import Person
from gesturewire_client.pairing import OpenControls
from gesturewire_client.protocol import Control, Pointer, Start

_AFTER_PINCH_MS = 300.0  # A gesture that began this soon after a pinch is the hand letting go.
_TURNED_AWAY = 0.35
_LIKE_A_POSE = *POSES, "zoom_in"  # The head knows no optional poses, and can take one for any of these.
_LIKE_A_TAUGHT_POSE = *_LIKE_A_POSE, "zoom_out"

_Shapes = Sequence[tuple[FollowedHand, str | None]]


class Outputs(NamedTuple):
    gestures: list[Event]
    messages: list[Control]
    """They go before the gestures."""
    hands: list[tuple[FollowedHand, str | None]]
    """The hands in this frame, each with the pose that it shows."""
    taught_scores: Mapping[str, float] = {}
    """The confidence of each taught gesture that is being matched in this frame."""


class Controls:
    """One stream's stages, from one jump in time to the next."""

    def __init__(self, options: Start, selection: Selection) -> None:
        self._options, self._selection, self._open = options, selection, OpenControls()
        reads_hands = selection.hold_ms or options.poses or options.hands or options.pointer
        self._follower = HandFollower(shipped_network(), selection.taught) if reads_hands else None
        motions = selection.taught_motions
        self._spotter = Spotter(selection.taught, motions, options.thresholds) if motions else None
        self._precedence = Precedence(self._spotter) if self._spotter else None
        self._holds = Holds(selection.pose_thresholds, selection.hold_ms)
        self._awake = Wakefulness(options.awake_ms)
        self._pointers: dict[int, PersonPointer] = {}

    def update(self, time_ms: float, people: Sequence[Person], events: Sequence[Event]) -> Outputs:
        """What to report for a frame in which the model's detector gave these events."""
        in_view = [person.id for person in people]
        hands = self._follower.update(time_ms, people) if self._follower else []
        asleep = self._awake.expire(time_ms, people)
        pointers = self._point(time_ms, in_view, hands) if self._options.pointer else []
        poses = self._holds.update(time_ms, hands, self._counts)
        shapes = [(hand, self._holds.shape(hand)) for hand in hands if hand.seen_ms == time_ms]
        # Whatever ends because someone has fallen asleep comes before the news of that.
        messages: list[Control] = [*pointers, *(poses.messages if self._options.poses else []), *asleep]
        from_head = [e for e in events if e.label in self._selection.from_head and not self._is_another_pose(e, shapes)]
        # The head weighs who is being addressed. The pose network, where it only backs the head up, must do so too.
        turned_away = {person.id for person in people if person.head_turn > _TURNED_AWAY}
        held = [e for e in poses.events if not (e.label in self._selection.from_head and e.person in turned_away)]
        decided, taught_scores = self._with_taught(time_ms, people, from_head + held, shapes)
        outputs = Outputs([], messages, shapes, taught_scores)
        for event in decided:
            if event.label == self._options.wake:
                outputs.messages.extend(self._awake.wake(event))
            elif self._is_awake(event.person) and not self._overlaps_a_pinch(event):
                self._awake.keep_awake(event.person, time_ms)
                outputs.gestures.append(event)
        holding = [pose.person for pose in poses.unfinished if pose.label != self._options.wake]
        for person in holding + [person for person, pointer in self._pointers.items() if pointer.is_down]:
            self._awake.keep_awake(person, time_ms)
        for message in outputs.messages:
            self._open.note(message)
        return outputs

    def flush(self, time_ms: float) -> list[Event]:
        """The gestures that taught movements were holding back when the frames ran out."""
        if not (self._spotter and self._precedence):
            return []
        spotted = self._spotter.flush(time_ms)
        events = [event for event in self._precedence.flush() + spotted if event.label != self._options.wake]
        return [event for event in events if self._is_awake(event.person) and not self._overlaps_a_pinch(event)]

    def close(self, time_ms: float) -> list[Control]:
        """The messages that end whatever is open. There must be no update after this."""
        return self._open.close(time_ms)

    def _with_taught(
        self, time_ms: float, people: Sequence[Person], events: list[Event], shapes: _Shapes
    ) -> tuple[list[Event], dict[str, float]]:
        """The events once taught movements have been added and have silenced their parts, and the taught scores."""
        held = self._selection.taught.pose_labels
        scores = {label: max((hand.poses[label] for hand, _ in shapes), default=0.0) for label in held}
        if not (self._spotter and self._precedence):
            return events, scores
        spotted = self._spotter.update(time_ms, people)
        # The wake gesture never waits, or a movement that flows out of it would find its maker asleep.
        waking = [event for event in events if event.label == self._options.wake]
        others = [event for event in events if event.label != self._options.wake]
        return waking + self._precedence.update(time_ms, others) + spotted.events, scores | spotted.scores

    def _is_awake(self, person: int) -> bool:
        return self._options.wake is None or person in self._awake

    def _counts(self, person: int, pose: str) -> bool:
        """The wake pose counts at any time, so that a client can show its progress."""
        if person in self._pointers and self._pointers[person].is_down:
            return False
        return pose == self._options.wake or (pose in self._selection.reported and self._is_awake(person))

    def _point(self, time_ms: float, in_view: Sequence[int], hands: Sequence[FollowedHand]) -> list[Pointer]:
        showing = [person for person, pointer in self._pointers.items() if pointer.is_showing]
        self._pointers = {person: self._pointers.get(person) or PersonPointer() for person in [*in_view, *showing]}
        return [
            message
            for person, pointer in self._pointers.items()
            for message in pointer.update(time_ms, [h for h in hands if h.person.id == person], self._is_awake(person))
        ]

    def _overlaps_a_pinch(self, event: Event) -> bool:
        pinched_ms = self._pointers[event.person].pinched_ms if event.person in self._pointers else -math.inf
        moving = event.label in self._selection.from_head or event.label in self._selection.taught_motions
        return moving and event.start_ms < pinched_ms + _AFTER_PINCH_MS

    def _is_another_pose(self, event: Event, shapes: _Shapes) -> bool:
        """True when the lead hand shows an optional or taught pose that was asked for, and this event duplicates it."""
        shape = next((shape for hand, shape in shapes if hand.person.id == event.person), None)
        if shape in self._selection.taught.pose_labels:
            return event.label in _LIKE_A_TAUGHT_POSE
        return event.label in _LIKE_A_POSE and shape in OPTIONAL_POSES
