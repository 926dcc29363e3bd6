"""The path of each raised hand as keyframes, for taught movements.

Just before a hand is found, and while it is lost, its path follows the optical flow (dead reckoning).
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.config import DEFAULT_CONFIG
from gesturewire.events.follower import FollowedHand, HandFollower
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.taught.keyframes import KeyframeSampler
from gesturewire.perception.motion import MAP_SIZE
from gesturewire.perception.observation import Observation, Person

_ENDED_MS = 1000.0  # A path ends when neither the tracker nor the flow has had its hand for this long.
_RECKONED_MS = 1500.0  # Flow alone carries a hand for no longer than this, since its errors add up.

_BLOCKS = MAP_SIZE // 2
_CENTRES = (np.arange(_BLOCKS) + 0.5) / _BLOCKS
_RADIUS_PALMS = 1.3
_FAINT = 0.05  # Less change than this near the hand is noise, so its flow is scaled down.
_GAIN = 1.4  # Block matching reports about seven tenths of a tracked hand's movement.
_LEAST_PALMS = 0.03


class Stride(NamedTuple):
    """The movement from one keyframe to the next."""

    before: Points
    after: Points
    time_ms: float


class HandPath:
    def __init__(self, hand: FollowedHand, points: Points, began_ms: float) -> None:
        self.hand, self.sampler = hand, KeyframeSampler(points, began_ms)
        self.points = points
        """The hand's landmarks, or where they are reckoned to be while it is lost."""
        self.tracked_ms = hand.seen_ms
        self.has_moved = hand.tracked.has_moved

    @property
    def still_ms(self) -> float:
        return self.sampler.seen_ms - self.sampler.moved_ms

    def extend(self) -> list[Stride]:
        """Go on to where the hand has just been seen."""
        self.tracked_ms = self.hand.seen_ms
        self.has_moved |= self.hand.tracked.has_moved
        return self.move_to(self.hand.tracked.points, self.tracked_ms)

    def reckon(self, people: Sequence[Person], time_ms: float) -> list[Stride]:
        """Move a lost hand with the flow. Where there is none it may be anywhere, so it does not count as still."""
        person = _find(self.hand.person.id, people)
        if not person or time_ms - self.tracked_ms > _RECKONED_MS or not (step := _flow_at(self.points, person)):
            return []
        if self.hand.would_be_too_low(self.points + step, person):
            return []
        self.hand.drift += step
        return self.move_to(self.points + step, time_ms)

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

    def update(self, time_ms: float, people: Sequence[Person], hands: Sequence[FollowedHand]) -> list[Sighting]:
        """Every path, with what this frame adds. A hand that is too low to give a command is on none."""
        self.paths = [path for path in self.paths if time_ms - path.sampler.seen_ms <= _ENDED_MS]
        self._recent = [*(frame for frame in self._recent if time_ms - frame[0] <= _RECKONED_MS), (time_ms, people)]
        raised = [hand for hand in hands if hand.seen_ms == time_ms and not hand.is_too_low]
        by_hand = {path.hand: path for path in self.paths}
        sightings = [Sighting(path, path.reckon(people, time_ms)) for path in self.paths if path.hand not in raised]
        for hand in raised:
            path = by_hand.get(hand)
            sightings.append(Sighting(path, path.extend()) if path else self._begin(hand))
        return sightings

    def _begin(self, hand: FollowedHand) -> Sighting:
        """A new path, which starts where the flow says that the hand came from."""
        trail, owner = [(hand.tracked.points, hand.seen_ms)], hand.person.id
        for (earlier_ms, earlier), (_, people) in reversed(list(pairwise(self._recent))):
            then, points = _find(owner, people), trail[-1][0]
            if not then or any(other.hands for other in earlier if other.id == owner):
                break
            if hand.would_be_too_low(points := points - _flow_at(points, then), then):
                break
            trail.append((points, earlier_ms))
        self.paths.append(path := HandPath(hand, *trail.pop()))
        return Sighting(path, [stride for place in reversed(trail) for stride in path.move_to(*place)])


def trace_paths(recording: Iterable[tuple[float, Observation]]) -> Iterator[tuple[float, list[Sighting]]]:
    """Each frame's time and sightings, as a stream would have them."""
    follower, paths = HandFollower(DEFAULT_CONFIG.follower), HandPaths()
    for time_ms, seen in recording:
        yield time_ms, paths.update(time_ms, seen.people, follower.update(time_ms, seen.people))


def _find(person_id: int, people: Sequence[Person]) -> Person | None:
    return next((person for person in people if person.id == person_id), None)


def _flow_at(points: Points, person: Person) -> complex:
    """How far the picture around these landmarks has moved since the last frame. It is 0 if that is unclear."""
    view, motion, middle, palm = person.view, person.motion, complex(points.mean()), hand_scale(points)
    if motion is None or person.new_view or not view.contains(middle):
        return 0j
    places = view.left + view.width * _CENTRES + 1j * (view.top + view.height * _CENTRES[:, None])
    change = motion.maps[0].reshape(_BLOCKS, 2, _BLOCKS, 2).mean(axis=(1, 3))
    weights = change * (motion.flow != 0) * np.exp(-((np.abs(places - middle) / (_RADIUS_PALMS * palm)) ** 2))
    mean = _GAIN * (weights * motion.flow).sum() / (weights.sum() + _FAINT)
    step = complex(mean.real * view.width, mean.imag * view.height)
    return step if abs(step) > _LEAST_PALMS * palm else 0j
