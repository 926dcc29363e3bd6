"""Places frames, whenever they were captured, on a model's steady grid of ticks."""

import math
from dataclasses import dataclass

MAX_GAP_MS = 1500.0
"""A longer silence is a jump in time: what came before it is no part of the same gesture."""

_EARLY_ALLOWANCE = 0.7  # of a tick: absorbs jitter at the model's own rate, yet halves a stream of twice that


@dataclass(frozen=True, slots=True)
class Moment:
    time_ms: float
    tick: int
    run: int
    """Changes when the window must restart. It stays right however many frames are dropped on the way."""


class FrameClock:
    def __init__(self, fps: float) -> None:
        self._period_ms = 1000 / fps
        self._run = 0
        self._tick = 0
        self._origin_ms = self._last_ms = math.nan

    def restart(self) -> None:
        self._last_ms = math.nan

    def admit(self, time_ms: float) -> Moment | None:
        """Give a finite capture time its tick, or None if the frame is above the model's rate."""
        continues = 0 <= time_ms - self._last_ms <= MAX_GAP_MS
        self._last_ms = time_ms
        if not continues:
            self._run, self._tick, self._origin_ms = self._run + 1, 0, time_ms
            return Moment(time_ms, 0, self._run)
        position = (time_ms - self._origin_ms) / self._period_ms
        if position < self._tick + 1 - _EARLY_ALLOWANCE:
            return None
        self._tick = max(self._tick + 1, math.floor(position))
        return Moment(time_ms, self._tick, self._run)
