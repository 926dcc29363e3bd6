"""What the arbiter remembers between frames: who is awake or on the move, what is cooling down, and what is held."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.candidates import Attempt, Candidate, Event
from gesturewire.events.config import ArbiterConfig
from gesturewire.events.follower import FollowedHand
from gesturewire.events.poses import PoseReader
from gesturewire.models.hands.vocabulary import POSES
from gesturewire.perception.observation import Person
from gesturewire_client.protocol import Attention, Pose


@dataclass(slots=True)
class _Awake:
    active_ms: float
    seen_ms: float


class Wakefulness:
    """Those who have made the wake gesture, or have since used a control, within the last `awake_ms`."""

    def __init__(self, awake_ms: float, config: ArbiterConfig) -> None:
        self._awake_ms, self._gone_ms = awake_ms, config.gone_ms
        self._people: dict[int, _Awake] = {}

    def __contains__(self, person: int) -> bool:
        return person in self._people

    def wake(self, person: int, time_ms: float) -> list[Attention]:
        """If the person is awake already, their time starts again and there is no message."""
        messages = [] if person in self else [Attention(person=person, awake=True, time_ms=time_ms)]
        self._people[person] = _Awake(time_ms, time_ms)
        return messages

    def keep_awake(self, person: int, time_ms: float) -> None:
        if awake := self._people.get(person):
            awake.active_ms = time_ms

    def expire(self, time_ms: float, people: Sequence[Person]) -> list[Attention]:
        """Put to sleep those whose time is up, and those who have left."""
        messages = []
        for person, awake in list(self._people.items()):
            if any(other.id == person for other in people):
                awake.seen_ms = time_ms
            has_left = time_ms - awake.seen_ms > self._gone_ms or any(other.former_id == person for other in people)
            if has_left or time_ms - awake.active_ms >= self._awake_ms:
                del self._people[person]
                messages.append(Attention(person=person, awake=False, time_ms=time_ms))
        return messages

    def clear(self) -> None:
        self._people.clear()


class Shifts:
    """Whose face has lately moved, as it does when they bend, turn or walk."""

    def __init__(self, config: ArbiterConfig) -> None:
        self._config = config
        self._places: dict[int, complex] = {}
        self._shifted_ms: dict[int, float] = {}

    def __contains__(self, person: int) -> bool:
        return person in self._shifted_ms

    def update(self, time_ms: float, people: Sequence[Person]) -> None:
        faces = {person.id: person.face for person in people if person.face}
        # Time can jump back, which ends a shift too.
        self._shifted_ms = {p: ms for p, ms in self._shifted_ms.items() if 0 <= time_ms - ms < self._config.shifted_ms}
        for person, face in faces.items():
            if abs(face.centre - self._places.get(person, face.centre)) > self._config.shifted_widths * face.width:
                self._shifted_ms[person] = time_ms
        self._places = {person: face.centre for person, face in faces.items()}


class Cooldown:
    """When each label was last reported: for each person, or for everyone if the cooldown is long."""

    def __init__(self, cooldown_ms: float, config: ArbiterConfig) -> None:
        self._cooldown_ms = cooldown_ms
        self._is_shared = cooldown_ms > config.personal_cooldown_ms
        self._kept_ms = cooldown_ms + config.longest_wait_ms
        self._fired_ms: dict[tuple[str, int | None], float] = {}

    def blocks(self, candidate: Candidate) -> bool:
        return abs(candidate.time_ms - self._fired_ms.get(self._key(candidate), -math.inf)) < self._cooldown_ms

    def start(self, candidate: Candidate) -> None:
        self._fired_ms = {key: ms for key, ms in self._fired_ms.items() if candidate.time_ms - ms < self._kept_ms}
        self._fired_ms[self._key(candidate)] = candidate.time_ms

    def jump(self, jump_ms: float) -> None:
        """A jump backwards counts as no time at all. A cooldown for one person ends, since everyone is forgotten."""
        self._fired_ms = {key: ms + min(jump_ms, 0) for key, ms in self._fired_ms.items() if self._is_shared}

    def _key(self, candidate: Candidate) -> tuple[str, int | None]:
        return candidate.label, None if self._is_shared else candidate.person.id


@dataclass(eq=False, slots=True)
class PoseLatch:
    """A pose that has been recognised on a hand. It lasts until the hand changes shape, is lowered or goes."""

    fingertips: Points
    was_too_low: bool
    shown_ms: float
    is_spent: bool = True
    """False while it is yet to be held for long enough."""
    is_confirmed: bool = False
    """True when the head recognised it, and its hold may therefore count."""


class PoseLatches:
    """They keep a held pose to one event, however often a detector loses it and finds it again."""

    def __init__(self, reader: PoseReader, config: ArbiterConfig) -> None:
        self._reader, self._config = reader, config
        self._latches: dict[tuple[FollowedHand, str], PoseLatch] = {}

    def __contains__(self, latch: PoseLatch) -> bool:
        return latch in self._latches.values()

    def find(self, candidate: Candidate) -> PoseLatch | None:
        return self._latches.get((candidate.hand, candidate.label)) if candidate.hand else None

    def add(self, hand: FollowedHand, label: str) -> PoseLatch:
        return self._latches.setdefault((hand, label), PoseLatch(hand.fingertips, hand.is_too_low, hand.seen_ms))

    def update(self, time_ms: float) -> None:
        for (hand, label), latch in list(self._latches.items()):
            is_seen = hand.seen_ms == time_ms
            if is_seen and self._still_holds(hand, label, latch):
                latch.shown_ms = time_ms
            if time_ms - latch.shown_ms >= (self._config.changed_ms if is_seen else self._config.unseen_ms):
                del self._latches[hand, label]

    def release(self, label: str | None) -> None:
        self._latches = {key: latch for key, latch in self._latches.items() if key[1] != label}

    def keep_only(self, labels: Collection[str]) -> None:
        self._latches = {key: latch for key, latch in self._latches.items() if key[1] in labels}

    def shift(self, shift_ms: float) -> None:
        for latch in self._latches.values():
            latch.shown_ms += shift_ms

    def _still_holds(self, hand: FollowedHand, label: str, latch: PoseLatch) -> bool:
        if hand.is_too_low and not latch.was_too_low:
            return False
        # The head can see one of its poses where the pose network sees none, so an unchanged hand keeps it too.
        is_unchanged = np.abs(hand.fingertips - latch.fingertips).max() < self._config.same_fingertips
        return bool(label in POSES and is_unchanged) or self._reader.keeps(hand, label)


@dataclass(slots=True)
class _Repeating:
    hand: FollowedHand
    latch: PoseLatch
    last: Event
    due_ms: float
    top: float
    """The highest that the hand has been, in frame heights from the top."""
    was_read: bool = False
    """True once the pose network has seen the pose too."""


class Repeats:
    """The poses that have fired and that come again at intervals, for as long as their latches last."""

    def __init__(
        self,
        intervals_ms: Mapping[str, float],
        latches: PoseLatches,
        reader: PoseReader,
        tick_ms: float,
        config: ArbiterConfig,
    ) -> None:
        self._intervals_ms, self._latches, self._reader = intervals_ms, latches, reader
        self._tick_ms, self._config = tick_ms, config
        self._poses: dict[tuple[int, str], _Repeating] = {}

    def start(self, candidate: Candidate, time_ms: float) -> None:
        """A person has one series for each label, so that two thumbs do not repeat twice as fast."""
        hand, interval_ms = candidate.hand, self._intervals_ms.get(candidate.label)
        if interval_ms and hand and (latch := self._latches.find(candidate)):
            pose = _Repeating(hand, latch, candidate.event(), time_ms + interval_ms, hand.place.imag)
            self._poses[candidate.person.id, candidate.label] = pose

    def update(self, time_ms: float, may_repeat: Callable[[int], bool]) -> tuple[list[Event], list[int]]:
        """The repeats that are due, and the people who are holding a pose that repeats."""
        self._poses = {key: pose for key, pose in self._poses.items() if pose.latch in self._latches}
        held = [pose for pose in self._poses.values() if self._is_up(pose, time_ms) and may_repeat(pose.hand.person.id)]
        # Each repeat goes to the frame that is nearest to its time.
        due = [self._repeat(pose, time_ms) for pose in held if time_ms >= pose.due_ms - self._tick_ms / 2]
        return due, [pose.hand.person.id for pose in held]

    def clear(self) -> None:
        self._poses = {}

    def _is_up(self, pose: _Repeating, time_ms: float) -> bool:
        pose.top = min(pose.top, height := pose.hand.place.imag)
        is_raised = height - pose.top < self._config.lowered * pose.hand.palm
        return pose.latch.shown_ms == time_ms and is_raised and self._has_its_shape(pose)

    def _has_its_shape(self, pose: _Repeating) -> bool:
        """A latch outlasts a folded thumb, since it errs towards silence by lasting. A repeat does so by stopping."""
        if self._reader.keeps(pose.hand, pose.last.label):
            pose.was_read = True
            return True
        moved = np.abs(pose.hand.fingertips - pose.latch.fingertips).max()
        return not pose.was_read and bool(moved < self._config.repeated_fingertips)

    def _repeat(self, pose: _Repeating, time_ms: float) -> Event:
        interval_ms = self._intervals_ms[pose.last.label]
        # Counting from when it was due keeps the rate true. After a pause, that would bring a burst.
        is_on_time = time_ms - pose.due_ms < interval_ms / 2
        pose.due_ms = (pose.due_ms if is_on_time else time_ms) + interval_ms
        pose.last = replace(pose.last, time_ms=time_ms, person=pose.hand.person.id, repeat=pose.last.repeat + 1)
        return pose.last


class Holds:
    """The poses whose `start` has been sent. A hold is counted from there, so a progress ring fills as it fires."""

    def __init__(self) -> None:
        self._starts: dict[tuple[Attempt, int], Pose] = {}

    def update(self, time_ms: float, held: Collection[Candidate]) -> list[Pose]:
        """The ends of the poses that are no longer among `held`, and then the starts of the new ones."""
        before, self._starts = self._starts, {}
        for candidate in held:
            key = candidate.attempt, candidate.person.id
            self._starts[key] = before.get(key) or _start(candidate, time_ms)
        ended = [start for key, start in before.items() if key not in self._starts]
        ends = [start.model_copy(update={"phase": "end", "time_ms": time_ms}) for start in ended]
        return ends + [start for key, start in self._starts.items() if key not in before]

    def held_ms(self, candidate: Candidate) -> float:
        return candidate.time_ms - self._starts[candidate.attempt, candidate.person.id].time_ms

    def clear(self) -> None:
        self._starts = {}


def _start(candidate: Candidate, time_ms: float) -> Pose:
    event = candidate.event()
    return Pose(phase="start", label=event.label, person=event.person, hand=event.hand, time_ms=time_ms)
