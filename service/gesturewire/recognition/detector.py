"""Turns a stream of probabilities into one event for each gesture. No clock, no I/O."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.spec import DetectorSettings, ModelSpec

_RISEN = 0.1


@dataclass(frozen=True, slots=True)
class Event:
    label: str
    confidence: float
    start_ms: float
    time_ms: float


class Detector:
    def __init__(self, spec: ModelSpec, settings: DetectorSettings) -> None:
        self._gestures, self._settings = spec.gestures, settings
        self._columns = np.array([spec.labels.index(label) for label in spec.gesture_labels], int)
        self._thresholds = np.array([settings.thresholds.get(g.label, settings.threshold) for g in spec.gestures])
        self._recent: deque[tuple[float, Floats]] = deque()
        self._armed = np.ones(len(spec.gestures), bool)
        self._fired_ms = np.full(len(spec.gestures), -math.inf)
        self._risen_ms = np.full(len(spec.gestures), math.inf)
        self._first_ms = math.inf

    def update(self, time_ms: float, probabilities: Floats) -> list[Event]:
        """Times must not run backwards."""
        settings, scores = self._settings, probabilities[self._columns]
        self._first_ms = min(self._first_ms, time_ms)
        self._risen_ms = np.where(scores > _RISEN, np.minimum(self._risen_ms, time_ms), math.inf)
        while self._recent and time_ms - self._recent[0][0] >= settings.smoothing_ms:
            self._recent.popleft()
        if self._recent and self._recent[-1][0] == time_ms:  # another modality of the same instant has come
            self._recent.pop()
        self._recent.append((time_ms, scores))
        average = sum((recent for _, recent in self._recent), 0 * scores) / len(self._recent)
        self._armed |= settings.rearm_below is None or average < settings.rearm_below * self._thresholds

        best = int(average.argmax())
        if average[best] <= self._thresholds[best] or not self._armed[best]:
            return []
        if time_ms - self._fired_ms[best] < settings.cooldown_ms or time_ms - self._fired_ms.max() < settings.quiet_ms:
            return []
        self._armed[best], self._fired_ms[best] = False, time_ms
        gesture = self._gestures[best]
        start_ms = max(min(self._risen_ms[best], time_ms) - gesture.lead_ms, self._first_ms)
        return [Event(gesture.label, float(average[best]), float(start_ms), time_ms)]
