"""Turns each person's probabilities into a stream's events, with a detector for each person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gesturewire.arrays import Floats
from gesturewire.events.detector import Detector, Event
from gesturewire.events.filters import blend
from gesturewire.events.hands import side_of
from gesturewire.events.held_poses import HeldPoses
from gesturewire.models.hands.vocabulary import LABELS, POSES
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.perception.observation import Person
from gesturewire_client.protocol import Side

_MOVEMENTS = frozenset(LABELS) - frozenset(POSES)
_STILL_MS = 1000.0
_HAND_MEMORY_MS = 1500.0
_HANDEDNESS_MEMORY_MS = 400.0


@dataclass(slots=True)
class _PersonOutputs:
    detector: Detector
    hand_id: int | None = None
    hand_seen_ms: float = -math.inf
    handedness: float = 0
    """A moving average over the frames in which the hand was seen."""
    held_poses: HeldPoses = field(default_factory=HeldPoses)

    def update(self, person: Person, time_ms: float, probabilities: Floats) -> list[Event]:
        if hand := person.lead_hand:
            elapsed_ms = time_ms - self.hand_seen_ms if hand.id == self.hand_id else math.inf
            self.handedness = blend(self.handedness, hand.handedness, elapsed_ms, _HANDEDNESS_MEMORY_MS)
            self.hand_id, self.hand_seen_ms = hand.id, time_ms
        # A hand that has never moved is a picture, and has no gestures.
        events = self.detector.update(time_ms, 0 * probabilities if hand and not hand.has_moved else probabilities)
        if person.still_ms > _STILL_MS:  # Landmarks can waver on a frozen picture, as if the hand waved.
            events = [event for event in events if event.label not in _MOVEMENTS]
        return self.held_poses.without_repeats(events, person, time_ms)

    def had_hand(self, time_ms: float) -> bool:
        return time_ms - self.hand_seen_ms <= _HAND_MEMORY_MS

    def side(self, time_ms: float) -> Side | None:
        return side_of(self.handedness) if self.had_hand(time_ms) else None


@dataclass
class EventMaker:
    spec: ModelSpec
    settings: DetectorSettings
    _people: dict[int, _PersonOutputs] = field(default_factory=dict)

    def update(self, time_ms: float, scored: Sequence[tuple[Person, Floats]]) -> list[Event]:
        """The events at this time, which must not run backwards. Anyone who is not listed is forgotten."""
        earlier, self._people, events = self._people, {}, []
        anyone_has_a_face = any(person.face is not None for person, _ in scored)
        for person, probabilities in scored:
            outputs = earlier.get(person.id) or _PersonOutputs(Detector(self.spec, self.settings))
            self._people[person.id] = outputs
            for event in outputs.update(person, time_ms, probabilities):
                # Beside people with faces, mere motion in the rest of the room is a shadow, a door or a pet.
                stray = anyone_has_a_face and person.face is None and not outputs.had_hand(time_ms)
                if not stray:
                    events.append(replace(event, person=person.id, hand=outputs.side(time_ms)))
        return events
