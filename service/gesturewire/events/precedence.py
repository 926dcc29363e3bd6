"""Keeps the built-in gestures silent while a taught movement passes through them."""

import math
from collections.abc import Sequence

from gesturewire.events.detector import Event
from gesturewire.events.spotting import Spotter
from gesturewire.models.poses.vocabulary import LABELS as POSE_LABELS

_TAIL_MS = 500.0  # A taught movement can fire before it ends, so a gesture that begins this soon after is part of it.
_RESTING_MS = 1500.0  # A hand rests for up to this long in a movement's shape, before it and after it.
_STOP_MS = 400.0  # A stop is urgent, so it waits only until a movement that has just begun would be noticed.
_LONGEST_DELAY_MS = 4000.0


class Precedence:
    """An event waits while its maker may be making a taught movement, and is dropped if they finish one."""

    def __init__(self, spotter: Spotter) -> None:
        self._spotter = spotter
        self._waiting: list[Event] = []

    def update(self, time_ms: float, events: Sequence[Event]) -> list[Event]:
        """The events that are due, out of these and those that were waiting. The spotter has seen this frame."""
        pending, self._waiting, due = [*self._waiting, *events], [], list[Event]()
        for event in pending:
            lingers = event.label in POSE_LABELS and self._spotter.lingers(event)
            if event.start_ms >= self._spotter.fired_ms(event) + (_RESTING_MS if lingers else _TAIL_MS):
                (self._waiting if time_ms - event.time_ms < self._patience_ms(event) else due).append(event)
        return due

    def flush(self) -> list[Event]:
        """The waiting events that no taught movement has claimed. The spotter has been flushed."""
        return self.update(math.inf, [])

    def _patience_ms(self, event: Event) -> float:
        if self._spotter.is_under_way(event):
            return _LONGEST_DELAY_MS
        if event.label in POSE_LABELS and self._spotter.is_poised(event):
            return _STOP_MS if event.label == "stop" else _RESTING_MS
        return 0
