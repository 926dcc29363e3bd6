"""Links hands from frame to frame into paths, for taught movements.

Hands are linked by place and not by id, because a hand passes to another person when a face is found or lost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.taught.keyframes import KeyframeSampler, palm_centre
from gesturewire.outputs.hands import LOWEST_FACE_WIDTHS, side_of
from gesturewire.perception.observation import Person, TrackedHand
from gesturewire_client.protocol import Side

_FORGOTTEN_MS = 1000.0
_REACH_PALMS = 4.0  # A hand that turns up further than this from where one was is another hand.
_HANDEDNESS_KEPT = 0.8


class HandPath:
    def __init__(self, person: Person, hand: TrackedHand, time_ms: float) -> None:
        self.person, self.hand, self.has_moved = person, hand, hand.has_moved
        self.sampler, self._handedness = KeyframeSampler(hand.points, time_ms), hand.handedness
        self.people = person.id, person.id
        """The ids of the person whose hand it is, and of the one whose it was before."""

    @property
    def side(self) -> Side | None:
        return side_of(self._handedness)

    def palms_from(self, hand: TrackedHand) -> float:
        return abs(palm_centre(hand.points) - palm_centre(self.hand.points)) / hand_scale(self.hand.points)

    def extend(self, person: Person, hand: TrackedHand, time_ms: float) -> Points | None:
        if person.id != self.person.id:
            self.people = person.id, self.person.id
        self.person, self.hand, self.has_moved = person, hand, self.has_moved or hand.has_moved
        self._handedness = hand.handedness + _HANDEDNESS_KEPT * (self._handedness - hand.handedness)
        return self.sampler.add(hand.points, time_ms)


class Sighting(NamedTuple):
    path: HandPath
    before: Points | None
    """The path's previous keyframe, if this frame has given it a new one."""


class HandPaths:
    def __init__(self) -> None:
        self.paths: list[HandPath] = []

    def update(self, time_ms: float, people: Sequence[Person]) -> list[Sighting]:
        """The paths that this frame continues or begins. A hand that is too low to give a command is on none."""
        self.paths = [path for path in self.paths if time_ms - path.sampler.seen_ms <= _FORGOTTEN_MS]
        hands = [(person, hand) for person in people for hand in person.hands if _is_raised(person, hand)]
        pairs = sorted(
            (path.palms_from(hand), index, number)
            for index, (_, hand) in enumerate(hands)
            for number, path in enumerate(self.paths)
        )
        links: dict[int, int] = {}
        for palms, index, number in pairs:
            if palms < _REACH_PALMS and index not in links and number not in links.values():
                links[index] = number
        sightings = []
        for index, (person, hand) in enumerate(hands):
            if index in links:
                sightings.append(Sighting(path := self.paths[links[index]], path.extend(person, hand, time_ms)))
            else:
                self.paths.append(HandPath(person, hand, time_ms))
                sightings.append(Sighting(self.paths[-1], None))
        return sightings


def _is_raised(person: Person, hand: TrackedHand) -> bool:
    middle = hand.points.mean()
    lowest = person.face.centre.imag + LOWEST_FACE_WIDTHS * person.face.width if person.face else np.inf
    return bool(np.isfinite(middle) and middle.imag <= lowest)
