"""Turns a stream of probabilities into one event for each gesture. No clock, no I/O."""

import math
from collections import deque
from dataclasses import dataclass

from gesturewire.arrays import Floats
from gesturewire.models.spec import DetectorSettings, GestureSpec, ModelSpec

_RISEN = 0.1


@dataclass(frozen=True, slots=True)
class Event:
    label: str
    confidence: float
    start_ms: float
    time_ms: float


@dataclass(slots=True)
class _Trigger:
    """One gesture's state. Plain floats, as a dozen of them are quicker than an array."""

    gesture: GestureSpec
    column: int
    threshold: float
    armed: bool = True
    fired_ms: float = -math.inf
    risen_ms: float = math.inf


class Detector:
    def __init__(self, spec: ModelSpec, settings: DetectorSettings) -> None:
        self._settings = settings
        self._triggers = [
            _Trigger(g, spec.labels.index(g.label), settings.thresholds.get(g.label, settings.threshold))
            for g in spec.gestures
        ]
        self._recent: deque[tuple[float, list[float]]] = deque()
        self._first_ms, self._last_ms, self._fired_ms = math.inf, -math.inf, -math.inf

    def restart(self, time_ms: float) -> None:
        """Forget the probabilities from before a jump in time, but not the cooldowns.

        A jump forwards counts towards a cooldown, and a jump backwards counts as no time at all.
        """
        rewound_ms = max(self._last_ms - time_ms, 0)
        self._recent.clear()
        self._first_ms, self._last_ms, self._fired_ms = math.inf, time_ms, self._fired_ms - rewound_ms
        for trigger in self._triggers:
            trigger.armed, trigger.risen_ms, trigger.fired_ms = True, math.inf, trigger.fired_ms - rewound_ms

    def update(self, time_ms: float, probabilities: Floats) -> list[Event]:
        """Times must not run backwards."""
        settings, scores = self._settings, probabilities.tolist()
        self._first_ms, self._last_ms = min(self._first_ms, time_ms), time_ms
        while self._recent and time_ms - self._recent[0][0] >= settings.smoothing_ms:
            self._recent.popleft()
        if self._recent and self._recent[-1][0] == time_ms:  # another modality of the same instant has come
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
