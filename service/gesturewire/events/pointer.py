"""One person's pointer: which of their hands has it, where it points, and its `pointer` messages."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gesturewire.events.filters import OneEuroFilter
from gesturewire.events.hands import LOST_MS, FollowedHand
from gesturewire.events.pinch import Pinch
from gesturewire.events.reach import Reach
from gesturewire.events.steadying import SteadyPlace
from gesturewire.models.poses.features import PALM
from gesturewire_client.protocol import Pointer

# A raised hand gets the pointer once it slows down, so that its reach is around where it was going.
_ARRIVING_MS, _ARRIVED_SPEED, _ARRIVED_ANYWAY_MS = 130.0, 2.0, 600.0
_STIRRING_SPEED, _IDLE_MS = 1.0, 1500.0  # The other hand can take over from one that has been idle for this long.
_REACH_KEPT_MS = 2000.0
_RESIZED = 1.4  # The reach is measured again when the palm looks this many times larger or smaller.
_ANGLE_MIN_CUTOFF_HZ, _ANGLE_BETA = 1.0, 0.05


class _Pointing:
    """One hand's turn at the pointer, from its first `move` to its `leave`."""

    def __init__(self, hand: FollowedHand, reach: Reach, time_ms: float) -> None:
        self.hand, self.reach, self.pinch = hand, reach, Pinch()
        self.counted_ms = self.stirred_ms = time_ms
        self._place, self._side = SteadyPlace(hand), hand.side
        self._grip, self._angle = hand.tracked.points[PALM], OneEuroFilter(0, _ANGLE_MIN_CUTOFF_HZ, _ANGLE_BETA)
        self.last = self._message("move", hand.place, 0, time_ms)

    def update(self, time_ms: float) -> Pointer:
        hand, was_down, elapsed_ms = self.hand, self.pinch.is_down, time_ms - self.last.time_ms
        self.pinch.update(hand, elapsed_ms)
        is_down, place = self.pinch.is_down, self._place.update(hand, elapsed_ms)
        if hand.can_point or is_down:
            self.counted_ms = time_ms
        if hand.speed > _STIRRING_SPEED or is_down:
            self.stirred_ms = time_ms
        if not (was_down or 1 / _RESIZED < hand.palm / self.reach.palm < _RESIZED):
            self.reach = Reach.around(hand, self.last.x, self.last.y)
        self.reach = self.reach.pushed(place, hand)
        if not was_down:
            self._side, self._grip = hand.side, hand.tracked.points[PALM] - hand.place
            self._angle = OneEuroFilter(0, _ANGLE_MIN_CUTOFF_HZ, _ANGLE_BETA)
            self.last = self._message("down" if is_down else "move", place, 0, time_ms)
        elif is_down:
            self.last = self._message("move", place, self._turn(elapsed_ms), time_ms)
        else:
            self.last = self._message("up", place, self.last.angle, time_ms)
            self.last.cancelled = True if self.pinch.is_fist else None
        return self.last

    def _turn(self, elapsed_ms: float) -> float:
        """The rotation that best fits the palm to its grip at `down`. The picture shows it the other way round."""
        turn = -np.angle(np.vdot(self._grip, self.hand.tracked.points[PALM] - self.hand.place), deg=True)
        before = self._angle.value.real
        return self._angle.update(before + math.remainder(turn - before, 360), elapsed_ms).real

    def _message(self, phase: Literal["move", "down", "up"], place: complex, angle: float, time_ms: float) -> Pointer:
        x, y = (round(share, 4) for share in self.reach.to_screen(place))
        person = self.hand.person.id
        return Pointer(phase=phase, x=x, y=y, angle=round(angle, 1), person=person, hand=self._side, time_ms=time_ms)


class PersonPointer:
    def __init__(self) -> None:
        self.pinched_ms = -math.inf
        """When the pointing hand last had its fingers together."""
        self._pointing: _Pointing | None = None
        self._last: _Pointing | None = None

    @property
    def is_showing(self) -> bool:
        return self._pointing is not None

    @property
    def is_down(self) -> bool:
        return bool(self._pointing and self._pointing.pinch.is_down)

    def update(self, time_ms: float, hands: Sequence[FollowedHand], is_awake: bool) -> list[Pointer]:
        """`hands` are this person's, with the lead hand first."""
        pointing, messages = self._pointing, list[Pointer]()
        ready = [hand for hand in hands if is_awake and _has_arrived(hand, time_ms)]
        if pointing and pointing.hand.seen_ms > pointing.last.time_ms:
            messages.append(pointing.update(time_ms))
            self.pinched_ms = time_ms if pointing.pinch.is_touching else self.pinched_ms
        if pointing:
            ready = [hand for hand in ready if hand is not pointing.hand and hand.speed > _STIRRING_SPEED]
            replaced = ready and time_ms - pointing.stirred_ms > _IDLE_MS
            if is_awake and time_ms - pointing.counted_ms <= LOST_MS and not replaced:
                return messages
            messages += pointing.last.withdrawn(time_ms, pointing.pinch.is_down)
            self._pointing, self._last = None, pointing
        if ready:
            self._pointing = _Pointing(ready[0], self._reach_for(ready[0], time_ms), time_ms)
            messages.append(self._pointing.last)
        return messages

    def _reach_for(self, hand: FollowedHand, time_ms: float) -> Reach:
        """A hand that was lost for a moment points where it did before."""
        last = self._last
        if last and last.hand.side == hand.side and time_ms - last.counted_ms < _REACH_KEPT_MS:
            return last.reach
        return Reach.around(hand)


def _has_arrived(hand: FollowedHand, time_ms: float) -> bool:
    hangs = (hand.place - hand.tracked.points[0]).imag > hand.palm / 4
    wait_ms = _ARRIVING_MS if hand.speed < _ARRIVED_SPEED else _ARRIVED_ANYWAY_MS
    return hand.seen_ms == time_ms and hand.can_point and not hangs and time_ms - hand.raised_ms >= wait_ms
