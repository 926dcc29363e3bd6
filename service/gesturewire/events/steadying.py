"""Steadies the place that a hand points from, against the tracker's noise and against the jolt of a pinch."""

import math
from collections import deque

from gesturewire.events.filters import OneEuroFilter, blend
from gesturewire.events.hands import FollowedHand
from gesturewire.events.pinch import finger_gap

_MIN_CUTOFF_HZ, _BETA = 0.5, 3.5
# The fingers are opening or closing while their gap is this many palms from its recent average.
_GAP_CHANGE, _GAP_AVERAGE_MS = 0.08, 200.0
_GAP_SETTLED = 0.06  # They have stopped once it varies by less than this over three frames.
_AIMING_SPEED = 0.8  # A hand that moves faster, in palms a second, is not aiming at anything.
_SLOP_PALMS = 0.33  # A pinch jolts the palm by less than this, so anything more is meant.
_OFFSET_FADES_IN_PALMS = 2.0


class SteadyPlace:
    """The place stands still while the fingers open or close. The jolt becomes an offset, which fades with travel."""

    def __init__(self, hand: FollowedHand) -> None:
        self._filter = OneEuroFilter(hand.place, _MIN_CUTOFF_HZ, _BETA)
        self._gap, self._offset, self._pinned = finger_gap(hand), 0j, False
        self._last_gaps = deque([self._gap], maxlen=3)

    def update(self, hand: FollowedHand, elapsed_ms: float) -> complex:
        gap, before = finger_gap(hand), self._filter.value
        self._last_gaps.append(gap)
        if self._pinned and max(self._last_gaps) - min(self._last_gaps) < _GAP_SETTLED:
            self._gap = gap
        fingers_move = abs(gap - self._gap) > _GAP_CHANGE
        self._gap = blend(self._gap, gap, elapsed_ms, _GAP_AVERAGE_MS)
        within_slop = abs(hand.place + self._offset - before) < _SLOP_PALMS * hand.palm
        if self._pinned and within_slop and not fingers_move:
            self._offset = before - hand.place
        self._pinned = fingers_move and within_slop and abs(self._filter.velocity) < _AIMING_SPEED
        if not self._pinned:
            travelled = abs(self._filter.update(hand.place + self._offset, elapsed_ms, hand.palm) - before) / hand.palm
            self._offset *= math.exp(-travelled / _OFFSET_FADES_IN_PALMS)
        return self._filter.value
