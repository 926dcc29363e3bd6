"""The client's `cooldown_ms`, applied to the gestures that are finally reported."""

import math

from gesturewire.events.detector import Event

FOR_EACH_PERSON_UP_TO_MS = 1000.0
"""A longer cooldown is for everyone, or leaving the picture would end it."""


class Cooldown:
    """It comes last, so a gesture that was held back because its maker was asleep does not start a cooldown."""

    def __init__(self, cooldown_ms: float) -> None:
        self._cooldown_ms = cooldown_ms
        self._fired_ms: dict[tuple[str, int | None], float] = {}

    def admit(self, event: Event) -> bool:
        key = event.label, event.person if self._cooldown_ms <= FOR_EACH_PERSON_UP_TO_MS else None
        if event.time_ms - self._fired_ms.get(key, -math.inf) < self._cooldown_ms:
            return False
        self._fired_ms = {k: ms for k, ms in self._fired_ms.items() if event.time_ms - ms < self._cooldown_ms}
        self._fired_ms[key] = event.time_ms
        return True

    def rewind(self, rewound_ms: float) -> None:
        """Count a jump backwards as no time at all. A cooldown for one person ends, since everyone is forgotten."""
        self._fired_ms = {key: ms - rewound_ms for key, ms in self._fired_ms.items() if key[1] is None}
