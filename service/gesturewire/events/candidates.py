"""What the detectors propose, and what the arbiter makes of it."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from gesturewire.events.follower import FollowedHand
from gesturewire.perception.observation import Person
from gesturewire_client.protocol import Side


@dataclass(frozen=True, slots=True)
class Event:
    """A recognised gesture. `start_ms` estimates its onset, and `time_ms` is the deciding frame's capture time."""

    label: str
    confidence: float
    """The highest score that the gesture had reached in any one frame, by the time that it was reported."""
    start_ms: float
    time_ms: float
    person: int = 0
    hand: Side | None = None
    """The person's own left or right, or None if that is not known."""
    repeat: int = 0
    """Counts a held pose's repeats from 1."""


class Source(Enum):
    HEAD = auto()
    POSE = auto()
    TAUGHT_MOVEMENT = auto()


@dataclass(eq=False, slots=True)
class Attempt:
    """One performance of a gesture. Its detector may propose it in many frames, and it gives at most one event."""

    label: str
    source: Source
    start_ms: float
    confidence: float
    is_settled: bool = False
    """True once the arbiter has taken it up, or has refused it for good."""


class Candidate(NamedTuple):
    attempt: Attempt
    time_ms: float
    """The time of the latest frame that showed it."""
    person: Person
    hand: FollowedHand | None
    """None when it was read from motion alone."""

    @property
    def label(self) -> str:
        return self.attempt.label

    def event(self) -> Event:
        attempt, side = self.attempt, self.hand.side if self.hand else None
        return Event(attempt.label, attempt.confidence, attempt.start_ms, self.time_ms, self.person.id, side)

    def refusal(self, reason: "Reason") -> "Refusal":
        return Refusal(self.event(), reason, self.attempt.source)


class Reason(StrEnum):
    """Why a candidate gave no event."""

    REPEAT = auto()
    """The same performance has been decided already."""
    QUIET = auto()
    """Its maker has only just made another gesture, and this may be the end of that one."""
    CUT = auto()
    """The picture has just leapt, as it does at a cut."""
    NO_MOVEMENT = auto()
    """Nothing moved, or what moved was a whole body, or was not a person."""
    WRONG_SHAPE = auto()
    """The head saw a pose that the hand's shape rules out, as when it takes an ear for a palm."""
    REFLECTION = auto()
    """Its maker is someone else's image in a mirror or a window."""
    NOT_REPORTED = auto()
    """The stream did not ask for this label, or has it from another detector."""
    NOT_HELD = auto()
    """A pose has yet to be held for long enough."""
    OUTRANKED = auto()
    """It is part of a taught gesture, another pose or a pinch."""
    ASLEEP = auto()
    COOLDOWN = auto()
    CORRECTED = auto()
    """A user has said that a movement like this one is no such gesture."""


class Refusal(NamedTuple):
    event: Event
    reason: Reason
    source: Source
