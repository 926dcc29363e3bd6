"""The online detector, which turns one person's probabilities into one event for each gesture."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

from gesturewire.arrays import Floats
from gesturewire.models.spec import DetectorSettings, GestureSpec, ModelSpec

_RISEN = 0.1  # A gesture's onset is counted from when its probability rose above this.


@dataclass(frozen=True, slots=True)
class Event:
    """A recognised gesture. `start_ms` estimates its onset, and `time_ms` is the deciding frame's capture time."""

    label: str
    confidence: float
    start_ms: float
    time_ms: float
    person: int = 0
    hand: Literal["left", "right"] | None = None
    """The person's own left or right, or None if that is not known."""


@dataclass(slots=True)
class _Trigger:
    """One gesture's state. A dozen of these in plain floats are quicker than arrays."""

    gesture: GestureSpec
    column: int
    threshold: float
    armed: bool = True
    fired_ms: float = -math.inf
    risen_ms: float = math.inf


class Detector:
    """It smooths the probabilities and applies a threshold, with hysteresis and a cooldown."""

    def __init__(self, spec: ModelSpec, settings: DetectorSettings) -> None:
        self._settings = settings
        self._triggers = [
            _Trigger(g, spec.labels.index(g.label), settings.thresholds.get(g.label, settings.threshold))
            for g in spec.gestures
        ]
        self._recent: deque[tuple[float, list[float]]] = deque()
        self._first_ms, self._fired_ms = math.inf, -math.inf

    def update(self, time_ms: float, probabilities: Floats) -> list[Event]:
        """The event that these probabilities decide, if any. Times must not run backwards."""
        settings, scores = self._settings, probabilities.tolist()
        self._first_ms = min(self._first_ms, time_ms)
        while self._recent and time_ms - self._recent[0][0] >= settings.smoothing_ms:
            self._recent.popleft()
        if self._recent and self._recent[-1][0] == time_ms:  # Another modality of the same instant has come.
            self._recent.pop()
        self._recent.append((time_ms, scores))
        totals = list(map(sum, zip(*[recent for _, recent in self._recent], strict=True)))

        best, confidence = self._triggers[0], -math.inf
        for trigger in self._triggers:
            average = totals[trigger.column] / len(self._recent)
            trigger.risen_ms = min(trigger.risen_ms, time_ms) if scores[trigger.column] > _RISEN else math.inf
            if not trigger.armed:
                trigger.armed = settings.rearm_below is None or average < settings.rearm_below * trigger.threshold
            if average > confidence:
                best, confidence = trigger, average
        if confidence <= best.threshold or not best.armed:
            return []
        if time_ms - best.fired_ms < settings.cooldown_ms or time_ms - self._fired_ms < settings.quiet_ms:
            return []
        best.armed, best.fired_ms, self._fired_ms = False, time_ms, time_ms
        start_ms = max(min(best.risen_ms, time_ms) - best.gesture.lead_ms, self._first_ms)
        return [Event(best.gesture.label, confidence, float(start_ms), time_ms)]
