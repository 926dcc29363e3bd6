"""Links hands from frame to frame into paths, for taught movements.

Hands are linked by place and not by id, because a hand passes to another person when a face is found or lost.
Just before a hand is found, and while it is lost, its path follows the optical flow.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.dead_reckoning import flow_at
from gesturewire.events.hands import LOWEST_FACE_WIDTHS, side_of
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.taught.keyframes import KeyframeSampler, palm_centre
from gesturewire.perception.observation import Person, TrackedHand
from gesturewire_client.protocol import Side

_FORGOTTEN_MS = 1000.0
_RECKONED_MS = 1500.0  # Flow alone carries a hand for no longer than this, since its errors add up.
_REACH_PALMS = 4.0  # A hand that turns up further than this from where one was is another hand.
_HANDEDNESS_KEPT = 0.8


class Stride(NamedTuple):
    """The movement from one keyframe to the next."""

    before: Points
    after: Points
    time_ms: float


class HandPath:
    def __init__(self, person: Person, hand: TrackedHand, points: Points, began_ms: float, time_ms: float) -> None:
        self.person, self.hand, self.has_moved, self._handedness = person, hand, hand.has_moved, hand.handedness
        self.people = person.id, person.id
        """The ids of the person whose hand it is, and of the one whose it was before."""
        self.sampler, self.tracked_ms, self.points = KeyframeSampler(points, began_ms), time_ms, points
        """`points` are the hand's landmarks, or where they are reckoned to be while it is lost."""

    @property
    def side(self) -> Side | None:
        return side_of(self._handedness)

    def palms_from(self, hand: TrackedHand) -> float:
        return abs(palm_centre(hand.points) - palm_centre(self.points)) / hand_scale(self.points)

    def extend(self, person: Person, hand: TrackedHand, time_ms: float) -> list[Stride]:
        if person.id != self.person.id:
            self.people = person.id, self.person.id
        self.person, self.hand, self.has_moved = person, hand, self.has_moved or hand.has_moved
        self._handedness = hand.handedness + _HANDEDNESS_KEPT * (self._handedness - hand.handedness)
        self.tracked_ms = time_ms
        return self.move_to(hand.points, time_ms)

    def move_to(self, points: Points, time_ms: float) -> list[Stride]:
        self.points, before = points, self.sampler.add(points, time_ms)
        return [] if before is None else [Stride(before, self.sampler.keyframe, time_ms)]


class Sighting(NamedTuple):
    path: HandPath
    strides: list[Stride]
    """A hand that has just been found can bring several, and any other at most one."""


class HandPaths:
    def __init__(self) -> None:
        self.paths: list[HandPath] = []
        self._recent: list[tuple[float, Sequence[Person]]] = []

    def update(self, time_ms: float, people: Sequence[Person]) -> list[Sighting]:
        """Every path, with what this frame adds. A hand that is too low to give a command is on none."""
        self.paths = [path for path in self.paths if time_ms - path.sampler.seen_ms <= _FORGOTTEN_MS]
        self._recent = [*(frame for frame in self._recent if time_ms - frame[0] <= _RECKONED_MS), (time_ms, people)]
        hands = [(person, hand) for person in people for hand in person.hands if _is_raised(person, hand.points)]
        links = self._link([hand for _, hand in hands])
        lost = [path for path in self.paths if path not in links.values()]
        sightings = [Sighting(path, _reckon(path, people, time_ms)) for path in lost]
        for index, (person, hand) in enumerate(hands):
            if path := links.get(index):
                sightings.append(Sighting(path, path.extend(person, hand, time_ms)))
            else:
                sightings.append(self._begin(person, hand, time_ms))
        return sightings

    def _link(self, hands: Sequence[TrackedHand]) -> dict[int, HandPath]:
        """The path of each hand that has one, by the hand's index. The nearest pairs are linked first."""
        pairs = [(path.palms_from(hand), index, path) for index, hand in enumerate(hands) for path in self.paths]
        links: dict[int, HandPath] = {}
        for palms, index, path in sorted(pairs, key=lambda pair: pair[0]):
            if palms < _REACH_PALMS and index not in links and path not in links.values():
                links[index] = path
        return links

    def _begin(self, person: Person, hand: TrackedHand, time_ms: float) -> Sighting:
        """A new path, which starts where the flow says that the hand came from."""
        trail = [(hand.points, time_ms)]
        for (earlier_ms, earlier), (_, people) in reversed(list(pairwise(self._recent))):
            then, points = _find(person.id, people), trail[-1][0]
            if not then or any(other.hands for other in earlier if other.id == person.id):
                break
            if not _is_raised(then, points := points - flow_at(points, then)):
                break
            trail.append((points, earlier_ms))
        self.paths.append(path := HandPath(person, hand, *trail.pop(), time_ms))
        return Sighting(path, [stride for place in reversed(trail) for stride in path.move_to(*place)])


def _reckon(path: HandPath, people: Sequence[Person], time_ms: float) -> list[Stride]:
    """Move a lost hand with the flow. Where there is none it may be anywhere, so it does not count as still."""
    person = _find(path.person.id, people)
    if not person or time_ms - path.tracked_ms > _RECKONED_MS or not (step := flow_at(path.points, person)):
        return []
    return path.move_to(path.points + step, time_ms) if _is_raised(person, path.points + step) else []


def _find(person_id: int, people: Sequence[Person]) -> Person | None:
    return next((person for person in people if person.id == person_id), None)


def _is_raised(person: Person, points: Points) -> bool:
    middle = points.mean()
    lowest = person.face.centre.imag + LOWEST_FACE_WIDTHS * person.face.width if person.face else np.inf
    return bool(np.isfinite(middle) and middle.imag <= lowest)
