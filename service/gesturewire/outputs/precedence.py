"""Keeps the built-in gestures silent while a taught movement passes through them."""

from collections.abc import Sequence

from gesturewire.models.poses.vocabulary import LABELS as POSE_LABELS
from gesturewire.outputs.detector import Event
from gesturewire.outputs.spotting import Spotter

_TAIL_MS = 500.0  # A taught movement can fire before it ends, so a gesture that begins this soon after is part of it.
_POISED_MS = 1500.0  # A hand rests for up to this long in a movement's shape, before it and after it.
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
            poised = event.label in POSE_LABELS and self._spotter.is_poised(event.person)
            if event.start_ms < self._spotter.fired_ms(event.person) + (_POISED_MS if poised else _TAIL_MS):
                continue
            patience_ms = _LONGEST_DELAY_MS if self._spotter.is_under_way(event.person) else _POISED_MS * poised
            (self._waiting if time_ms - event.time_ms < patience_ms else due).append(event)
        return due
