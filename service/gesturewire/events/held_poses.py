"""Keeps a held pose to one event. The head alone would fire again after the other hand has had the lead."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.detector import Event
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.hands.vocabulary import POSES
from gesturewire.perception.observation import Person, TrackedHand

_SAME_SHAPE = 0.3  # This is the landmarks' mean distance from where they were on the hand, in palm lengths.
_SAME_PLACE = 1.0
_CHANGED_MS = 200.0
_UNSEEN_MS = 600.0


class _Held(NamedTuple):
    label: str
    points: Points
    seen_ms: float


@dataclass(slots=True)
class HeldPoses:
    """The poses that have fired for one person, and that their hands still hold."""

    _held: list[_Held] = field(default_factory=list)

    def without_repeats(self, events: list[Event], person: Person, time_ms: float) -> list[Event]:
        self._held = [later for held in self._held if (later := _followed(held, person, time_ms))]
        if not (hand := person.lead_hand):
            return events
        repeats = {held.label for held in self._held if _is_near(hand, held)}
        events = [event for event in events if event.label not in repeats]
        self._held += [_Held(event.label, hand.points, time_ms) for event in events if event.label in POSES]
        return events


def _followed(held: _Held, person: Person, time_ms: float) -> _Held | None:
    """The pose where it now is, or None once its hand has changed shape or gone."""
    near = [hand for hand in person.hands if _is_near(hand, held)]
    for hand in near:
        moved = held.points + (hand.points - held.points).mean()
        if np.abs(hand.points - moved).mean() < _SAME_SHAPE * hand_scale(held.points):
            return _Held(held.label, moved, time_ms)
    return held if time_ms - held.seen_ms < (_CHANGED_MS if near else _UNSEEN_MS) else None


def _is_near(hand: TrackedHand, held: _Held) -> bool:
    return bool(abs((hand.points - held.points).mean()) < _SAME_PLACE * hand_scale(held.points))
