"""What the arbiter remembers from frame to frame: who is awake, what is cooling down, and which poses are held."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Points
from gesturewire.events.candidates import Attempt, Candidate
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


@dataclass(slots=True)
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

    def shift(self, shift_ms: float) -> None:
        for latch in self._latches.values():
            latch.shown_ms += shift_ms

    def _still_holds(self, hand: FollowedHand, label: str, latch: PoseLatch) -> bool:
        if hand.is_too_low and not latch.was_too_low:
            return False
        # The head can see one of its poses where the pose network sees none, so an unchanged hand keeps it too.
        is_unchanged = np.abs(hand.fingertips - latch.fingertips).max() < self._config.same_fingertips
        return bool(label in POSES and is_unchanged) or self._reader.keeps(hand, label)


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
