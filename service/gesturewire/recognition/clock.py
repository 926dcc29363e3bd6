"""Places frames, whenever they were captured, on a model's steady grid of ticks."""

import math
from dataclasses import dataclass

from gesturewire_client.protocol import Modality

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
    """A stream's modalities share the grid, and each has its own place on it."""

    def __init__(self, fps: float) -> None:
        self._period_ms = 1000 / fps
        self._run = 0
        self._origin_ms = math.nan
        self._ticks: dict[Modality, int] = {}
        self._last_ms: dict[Modality, float] = {}

    def restart(self) -> None:
        self._last_ms = {}

    def admit(self, time_ms: float, modality: Modality = Modality.COLOUR) -> Moment | None:
        """Give a finite capture time its tick, or None if the frame is above the model's rate."""
        runs_forward = time_ms >= self._last_ms.get(modality, time_ms)
        if not (runs_forward and abs(time_ms - max(self._last_ms.values(), default=math.inf)) <= MAX_GAP_MS):
            self._run, self._origin_ms, self._ticks, self._last_ms = self._run + 1, time_ms, {}, {}
        self._last_ms[modality] = time_ms
        position, last_tick = (time_ms - self._origin_ms) / self._period_ms, self._ticks.get(modality)
        if last_tick is not None and position < last_tick + 1 - _EARLY_ALLOWANCE:
            return None
        tick = math.floor(position) if last_tick is None else max(last_tick + 1, math.floor(position))
        self._ticks[modality] = tick
        return Moment(time_ms, tick, self._run)
