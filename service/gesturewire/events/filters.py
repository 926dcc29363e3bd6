"""Low-pass filters for values that come at uneven times."""

import math
from dataclasses import dataclass
from typing import TypeVar

Number = TypeVar("Number", float, complex)

_VELOCITY_MS = 130.0


def blend(average: Number, value: Number, elapsed_ms: float, time_constant_ms: float) -> Number:
    """One step of an exponential moving average."""
    return value + math.exp(-elapsed_ms / time_constant_ms) * (average - value)


@dataclass(slots=True)
class OneEuroFilter:
    """The One Euro filter. Its cutoff rises with speed, so it is steady at rest and quick in motion."""

    value: complex
    min_cutoff_hz: float
    beta: float
    """How many hertz the cutoff rises by for each unit a second."""
    velocity: complex = 0
    """In units a second."""
    _last: complex | None = None

    def update(self, value: complex, elapsed_ms: float, unit: float = 1) -> complex:
        step = (value - (self.value if self._last is None else self._last)) / unit
        self.velocity = blend(self.velocity, 1000 * step / max(elapsed_ms, 1), elapsed_ms, _VELOCITY_MS)
        cutoff_hz = self.min_cutoff_hz + self.beta * abs(self.velocity)
        self.value, self._last = blend(self.value, value, elapsed_ms, 1000 / (2 * math.pi * cutoff_hz)), value
        return self.value
