"""Turns the poses that hands hold into `pose` messages, and into gestures once they have been held for long enough."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gesturewire.events.detector import Event
from gesturewire.events.hands import FollowedHand
from gesturewire.events.poses import HeldPose, PoseHolder
from gesturewire_client.protocol import Pose


class PoseOutputs(NamedTuple):
    messages: list[Pose]
    events: list[Event]
    unfinished: list[Pose]
    """The starts of the holds that are under way."""


class Holds:
    """`thresholds` names the poses to look for, and `hold_ms` those among them that give gestures."""

    def __init__(self, thresholds: Mapping[str, float], hold_ms: Mapping[str, float]) -> None:
        self._thresholds, self._hold_ms = thresholds, hold_ms
        self._holders: dict[FollowedHand, PoseHolder] = {}
        self._started: dict[HeldPose, Pose] = {}

    def shape(self, hand: FollowedHand) -> str | None:
        return self._holders[hand].shape(hand)

    def update(self, time_ms: float, hands: Sequence[FollowedHand], counts: Callable[[int, str], bool]) -> PoseOutputs:
        """`counts` says whether a person's pose is reported at present. A pose ends when it ceases to count."""
        self._holders = {hand: self._holders.get(hand) or PoseHolder(self._thresholds) for hand in hands}
        earlier, self._started, outputs = self._started, {}, PoseOutputs([], [], [])
        for hand, holder in self._holders.items():
            holder.update(hand, time_ms)
            person, pose = hand.person.id, holder.held
            if not (pose and counts(person, pose.label)):
                continue
            if not (start := earlier.pop(pose, None)):
                start = Pose(phase="start", label=pose.label, person=person, hand=hand.side, time_ms=time_ms)
                outputs.messages.append(start)
            self._started[pose] = start
            if pose.label not in self._hold_ms or holder.spent == pose.label:
                continue
            # A hold is counted from `start`, so that a client's progress ring fills as the gesture comes.
            if time_ms - start.time_ms < self._hold_ms[pose.label]:
                outputs.unfinished.append(start)
            elif holder.shown_ms[pose.label] == time_ms:
                holder.spent = pose.label
                outputs.events.append(Event(pose.label, pose.confidence, pose.formed_ms, time_ms, person, start.hand))
        outputs.messages[:0] = [
            pose.model_copy(update={"phase": "end", "time_ms": time_ms}) for pose in earlier.values()
        ]
        return outputs
