"""The arbiter, which decides which of the detectors' candidates become events, and knows why it refuses the others.

A candidate passes three steps. It is screened in the frame that proposes it, it waits while its maker may be making a
taught movement, and it is admitted if its maker is awake and its label is not cooling down.

Each label has one owner. The head owns the model's labels, its poses among them, so `hold_ms` can only delay or
withhold such a gesture. Waking alone takes either detector's word, since the head misses a palm that was already up.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gesturewire.events.candidates import Candidate, Event, Reason, Refusal, Source
from gesturewire.events.config import EventConfig
from gesturewire.events.latches import Cooldown, Holds, PoseLatches, Repeats, Shifts, Wakefulness
from gesturewire.events.poses import PoseReader
from gesturewire.events.selection import Selection
from gesturewire.events.spotting import Movements
from gesturewire.models.hands.vocabulary import LABELS, POSES
from gesturewire.models.poses.vocabulary import LABELS as POSE_LABELS
from gesturewire.models.poses.vocabulary import OPTIONAL_POSES
from gesturewire.models.spec import BACKGROUND
from gesturewire.models.taught.counter_templates import is_vouched_for
from gesturewire.perception.observation import Person
from gesturewire_client.protocol import Attention, Pose
from gesturewire_client.taught import Correction

_MOVEMENTS = frozenset(LABELS) - frozenset(POSES)
_LIKE_A_POSE = *POSES, "zoom_in"  # The head knows no optional poses, and can take one for any of these.
_LIKE_A_TAUGHT_POSE = *_LIKE_A_POSE, "zoom_out"


class Scene(NamedTuple):
    """What the arbiter weighs a frame's candidates against."""

    time_ms: float
    people: Sequence[Person] = ()
    reflections: Sequence[int] = ()
    """The people who are only another's reflection."""
    dragging: Sequence[int] = ()
    """The people whose pointer is down."""
    pinched_ms: Mapping[int, float] = {}
    """When each person's pointing hand last had its fingers together."""
    movements_beside: Callable[[Candidate], Movements] = lambda _: Movements()
    overruling: Callable[[Candidate], Correction | None] = lambda _: None
    """The correction, if any, which says that a candidate is not the gesture that it seems."""


@dataclass(slots=True)
class Decisions:
    events: list[Event] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)
    wakings: list[Attention] = field(default_factory=list)


class Arbiter:
    def __init__(self, selection: Selection, reader: PoseReader, config: EventConfig) -> None:
        self._selection, self._reader, self._config = selection, reader, config.arbiter
        self._wake_hold_ms = config.poses.wake_hold_ms
        self._awake = Wakefulness(selection.options.awake_ms, config.arbiter)
        self._cooldown = Cooldown(selection.detector.cooldown_ms, config.arbiter)
        self._latches = PoseLatches(reader, config.arbiter)
        self._holds = Holds()
        self._shifts = Shifts(config.arbiter)
        self._repeats = Repeats(
            selection.options.repeat_ms, self._latches, reader, 1000 / selection.spec.fps, config.arbiter
        )
        self._head_settled_ms: dict[int, float] = {}
        self._waiting: list[Candidate] = []

    def is_awake(self, person: int) -> bool:
        return self._selection.wake is None or person in self._awake

    def begin_frame(self, time_ms: float, people: Sequence[Person]) -> list[Attention]:
        """Let time pass, before the frame's candidates are decided. Returns who has fallen asleep."""
        self._latches.update(time_ms)
        self._shifts.update(time_ms, people)
        return self._awake.expire(time_ms, people)

    def decide(self, scene: Scene, candidates: Sequence[Candidate]) -> Decisions:
        """Each candidate gives an event, a waking or a refusal, now or after a wait."""
        held = [c for c in candidates if c.attempt.source is Source.POSE and not self._refuse_hold(c, scene)]
        decisions = Decisions(poses=self._holds.update(scene.time_ms, held))
        self._screen_all(scene, candidates, decisions)
        self._decide_waiting(scene, decisions)
        if self._selection.options.repeat_ms:
            self._repeat(scene, decisions)
        holding = [c.person.id for c in held if self._is_being_timed(c) and c.label != self._selection.wake]
        for person in *holding, *scene.dragging:
            self._awake.keep_awake(person, scene.time_ms)
        return decisions

    def flush(self, scene: Scene, candidates: Sequence[Candidate]) -> Decisions:
        """Decide the last taught movements, and whatever was waiting for them, since no frame is to come."""
        decisions = Decisions()
        self._screen_all(scene, [c for c in candidates if c.label != self._selection.wake], decisions)
        self._decide_waiting(scene, decisions, can_wait=False)
        return decisions

    def would_welcome(self, candidate: Candidate, scene: Scene) -> bool:
        """True when a candidate that no detector proposed would have had an effect, had one done so.

        It changes nothing, so asking cannot alter which gestures fire.
        """
        person, is_from_head = candidate.person.id, candidate.attempt.source is Source.HEAD
        if candidate.label not in self._selection.asked or person in (*scene.reflections, *scene.dragging):
            return False
        if self._is_latched(candidate) or scene.overruling(candidate):
            return False
        if is_from_head and (self._too_early(candidate, scene) or self._doubt_head(candidate, scene)):
            return False
        if candidate.label == self._selection.wake:
            return not self.is_awake(person)
        return self._refuse_gesture(candidate, scene) is None

    def reselect(self, selection: Selection) -> None:
        """Go on with other taught gestures and corrections. The options are as they were."""
        self._selection = selection
        self._latches.keep_only(selection.pose_thresholds)
        self._waiting = [candidate for candidate in self._waiting if candidate.label in selection.asked]

    def interrupt(self) -> None:
        """Everyone falls asleep and every hold ends. A palm that is still up can then wake its owner again."""
        self._awake.clear()
        self._holds.clear()
        self._repeats.clear()
        self._waiting.clear()
        self._latches.release(self._selection.wake)

    def jump(self, jump_ms: float) -> None:
        """Carry long cooldowns, and the poses that have fired, over a jump in time."""
        self._head_settled_ms.clear()
        self._cooldown.jump(jump_ms)
        self._latches.shift(jump_ms - self._config.jump_ms)

    def _screen_all(self, scene: Scene, candidates: Sequence[Candidate], decisions: Decisions) -> None:
        for candidate in candidates:
            if reason := self._screen(candidate, scene):
                decisions.refusals.append(candidate.refusal(reason))
            else:
                self._waiting.append(candidate)

    def _screen(self, candidate: Candidate, scene: Scene) -> Reason | None:
        """An attempt that comes too early is left unsettled, so that a later frame can propose it again."""
        attempt = candidate.attempt
        if attempt.is_settled:
            return Reason.REPEAT
        if reason := self._too_early(candidate, scene):
            return reason
        attempt.is_settled = True
        correction = scene.overruling(candidate)
        # The gesture that a correction puts in this one's place must not be taken for its end.
        if attempt.source is Source.HEAD and not (correction and correction.label != BACKGROUND):
            self._begin_quiet(candidate)
        if self._is_latched(candidate):
            return Reason.REPEAT
        if candidate.hand and candidate.label in self._selection.pose_thresholds:
            self._latches.add(candidate.hand, candidate.label).is_spent = True
        if candidate.person.id in scene.reflections:
            return Reason.REFLECTION
        if candidate.label not in self._selection.asked:
            return Reason.NOT_REPORTED
        if attempt.source is Source.HEAD and (reason := self._doubt_head(candidate, scene)):
            return reason
        return Reason.CORRECTED if correction else None

    def _too_early(self, candidate: Candidate, scene: Scene) -> Reason | None:
        if candidate.attempt.source is Source.POSE:
            return self._refuse_hold(candidate, scene) or self._time_hold(candidate)
        if candidate.attempt.source is not Source.HEAD:
            return None
        if (motion := candidate.person.motion) and motion.cut.is_suspected:
            return Reason.CUT
        if self._has_wrong_shape(candidate):
            return Reason.WRONG_SHAPE
        since_ms = candidate.time_ms - self._head_settled_ms.get(candidate.person.id, -math.inf)
        return Reason.QUIET if since_ms < self._selection.detector.quiet_ms else None

    def _has_wrong_shape(self, candidate: Candidate) -> bool:
        """A correction outranks the check, since not every hand can make a pose's usual shape."""
        hand, label = candidate.hand, candidate.label
        if not (hand and self._reader.rules_out(hand, label)):
            return False
        return not is_vouched_for(self._selection.corrections, label, hand.tracked.points)

    def _begin_quiet(self, candidate: Candidate) -> None:
        """Even a gesture that is not reported has an end, which must not be taken for another gesture."""
        oldest_ms = candidate.time_ms - self._selection.detector.quiet_ms
        self._head_settled_ms = {person: ms for person, ms in self._head_settled_ms.items() if ms > oldest_ms}
        self._head_settled_ms[candidate.person.id] = candidate.time_ms

    def _is_latched(self, candidate: Candidate) -> bool:
        latch = self._latches.find(candidate)
        return latch is not None and (latch.is_spent or candidate.attempt.source is Source.HEAD)

    def _doubt_head(self, candidate: Candidate, scene: Scene) -> Reason | None:
        person, hand, label = candidate.person, candidate.hand, candidate.label
        if label in _MOVEMENTS and person.still_ms > self._config.still_ms:
            return Reason.NO_MOVEMENT
        if label in _MOVEMENTS and not hand and person.id in self._shifts:
            return Reason.NO_MOVEMENT
        # Beside people with faces, mere motion in the rest of the room is a shadow, a door or a pet.
        if not (hand or person.face) and any(other.face for other in scene.people):
            return Reason.NO_MOVEMENT
        if hand and hand.seen_ms == scene.time_ms and label in _LIKE_A_TAUGHT_POSE and self._selection.pose_thresholds:
            pose = self._reader.pose(hand)
            if pose in self._selection.taught.pose_labels or (pose in OPTIONAL_POSES and label in _LIKE_A_POSE):
                return Reason.OUTRANKED
        return None

    def _refuse_hold(self, candidate: Candidate, scene: Scene) -> Reason | None:
        """Why a held pose gets no `start`. The wake pose gets one at any time, so a client can show its progress."""
        if candidate.person.id in scene.reflections:
            return Reason.REFLECTION
        if candidate.person.id in scene.dragging:
            return Reason.OUTRANKED
        if candidate.label == self._selection.wake:
            return None
        if candidate.label not in self._selection.asked:
            return Reason.NOT_REPORTED
        if not self.is_awake(candidate.person.id):
            return Reason.ASLEEP
        # A ring that filled with no gesture to follow would mislead, so a hold starts only on its owner's word.
        return Reason.NOT_HELD if candidate.label in self._selection.hold_ms and not self._is_owned(candidate) else None

    def _is_owned(self, candidate: Candidate) -> bool:
        """True when the detector that owns this held pose's label has recognised it."""
        latch = self._latches.find(candidate)
        return candidate.label not in self._selection.spec.labels or (latch is not None and latch.is_confirmed)

    def _time_hold(self, candidate: Candidate) -> Reason | None:
        hold_ms = self._selection.hold_ms.get(candidate.label)
        if hold_ms is None or not self._is_owned(candidate):
            # The head weighs who is being addressed, so a wake pose that it has not seen must face the camera.
            if candidate.label != self._selection.wake or candidate.person.head_turn > self._config.turned_away:
                return Reason.NOT_REPORTED
            hold_ms = max(hold_ms or 0, self._wake_hold_ms)
        return Reason.NOT_HELD if self._holds.held_ms(candidate) < hold_ms else None

    def _is_being_timed(self, candidate: Candidate) -> bool:
        is_decided = candidate.attempt.is_settled or self._is_latched(candidate)
        return candidate.label in self._selection.hold_ms and not is_decided

    def _decide_waiting(self, scene: Scene, decisions: Decisions, can_wait: bool = True) -> None:
        # The wake gesture goes first, or a movement that flows out of it would find its maker asleep.
        pending, self._waiting = sorted(self._waiting, key=lambda c: c.label != self._selection.wake), []
        for candidate in pending:
            movements = scene.movements_beside(candidate) if self._yields_to_taught(candidate) else Movements()
            if self._is_part_of(movements, candidate):
                decisions.refusals.append(candidate.refusal(Reason.OUTRANKED))
            elif can_wait and scene.time_ms - candidate.time_ms < self._patience_ms(movements, candidate):
                self._waiting.append(candidate)
            elif reason := self._admit(candidate, scene, decisions):
                decisions.refusals.append(candidate.refusal(reason))

    def _yields_to_taught(self, candidate: Candidate) -> bool:
        is_exempt = candidate.label == self._selection.wake or self._only_starts_a_hold(candidate)
        return candidate.attempt.source is not Source.TAUGHT_MOVEMENT and not is_exempt

    def _only_starts_a_hold(self, candidate: Candidate) -> bool:
        return candidate.attempt.source is Source.HEAD and candidate.label in self._selection.hold_ms

    def _is_part_of(self, movements: Movements, candidate: Candidate) -> bool:
        is_resting = candidate.label in POSE_LABELS and movements.lingers
        after_ms = self._config.resting_ms if is_resting else self._config.tail_ms
        return candidate.attempt.start_ms < movements.matched_ms + after_ms

    def _patience_ms(self, movements: Movements, candidate: Candidate) -> float:
        if movements.is_under_way:
            return self._config.longest_wait_ms
        if candidate.label in POSE_LABELS and movements.is_poised:
            return self._config.stop_wait_ms if candidate.label == "stop" else self._config.resting_ms
        return 0

    def _admit(self, candidate: Candidate, scene: Scene, decisions: Decisions) -> Reason | None:
        is_wake = candidate.label == self._selection.wake
        if not is_wake and (reason := self._refuse_gesture(candidate, scene)):
            return reason
        if self._only_starts_a_hold(candidate):
            if latch := self._latches.find(candidate):
                latch.is_spent, latch.is_confirmed = False, True
            return Reason.NOT_HELD
        if is_wake:
            decisions.wakings += self._awake.wake(candidate.person.id, scene.time_ms)
        else:
            self._cooldown.start(candidate)
            self._awake.keep_awake(candidate.person.id, scene.time_ms)
            self._repeats.start(candidate, scene.time_ms)
            decisions.events.append(candidate.event())
        return None

    def _repeat(self, scene: Scene, decisions: Decisions) -> None:
        """A repeat continues a gesture that was admitted, so the cooldown neither blocks it nor starts with it."""

        def may_repeat(person: int) -> bool:
            return self.is_awake(person) and person not in (*scene.reflections, *scene.dragging)

        repeats, holders = self._repeats.update(scene.time_ms, may_repeat)
        decisions.events += repeats
        for person in holders:
            self._awake.keep_awake(person, scene.time_ms)

    def _refuse_gesture(self, candidate: Candidate, scene: Scene) -> Reason | None:
        if not self.is_awake(candidate.person.id):
            return Reason.ASLEEP
        let_go_ms = scene.pinched_ms.get(candidate.person.id, -math.inf) + self._config.after_pinch_ms
        if candidate.attempt.source is not Source.POSE and candidate.attempt.start_ms < let_go_ms:
            return Reason.OUTRANKED
        return Reason.COOLDOWN if self._cooldown.blocks(candidate) else None
