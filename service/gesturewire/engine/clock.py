"""Places frames, whenever they were captured, on a model's steady grid of ticks."""

import math
from dataclasses import dataclass

from gesturewire_client.protocol import Modality

MAX_GAP_MS = 1500.0
"""A longer silence is a jump in time: what came before it is no part of the same gesture."""

_EARLY_TOLERANCE = 0.7  # This share of a tick absorbs jitter at the model's rate, and still halves twice that rate.
_SHORTEST_STEP_MS = 1.0  # No camera is quicker, and times in whole seconds take steps of up to 1.
_ODD_STEPS_TO_WARN = 12  # Fewer in a row can be a seek, or a burst after a stalled network.


@dataclass(frozen=True, slots=True)
class FrameTime:
    """A frame's capture time, and its place on the model's grid."""

    time_ms: float
    tick: int
    run: int
    """It counts the jumps in time, at which the window restarts. A count survives dropped frames, unlike a flag."""
    resets: int = 0
    """How many times the client has asked for a fresh start."""


class FrameClock:
    """One stream's clock. Its modalities share the grid, and each has its own place on it."""

    def __init__(self, fps: float) -> None:
        self._period_ms = 1000 / fps
        self._run = self._resets = self._odd_steps = 0
        self.problem: str | None = None
        """What is wrong with the latest capture times, if no gesture could be recognised from them."""
        self._origin_ms = math.nan
        self._ticks: dict[Modality, int] = {}
        self._last_ms: dict[Modality, float] = {}

    def restart(self) -> None:
        self._last_ms, self._resets = {}, self._resets + 1

    def admit(self, time_ms: float, modality: Modality = Modality.COLOUR) -> FrameTime | None:
        """Give a finite capture time its tick, or None if the frame is above the model's rate."""
        if modality in self._last_ms:
            self._check_step(time_ms - self._last_ms[modality])
        runs_forward = time_ms >= self._last_ms.get(modality, time_ms)
        if not (runs_forward and abs(time_ms - max(self._last_ms.values(), default=math.inf)) <= MAX_GAP_MS):
            self._run, self._origin_ms, self._ticks, self._last_ms = self._run + 1, time_ms, {}, {}
        self._last_ms[modality] = time_ms
        position, last_tick = (time_ms - self._origin_ms) / self._period_ms, self._ticks.get(modality)
        if last_tick is not None and position < last_tick + 1 - _EARLY_TOLERANCE:
            return None
        tick = math.floor(position) if last_tick is None else max(last_tick + 1, math.floor(position))
        self._ticks[modality] = tick
        return FrameTime(time_ms, tick, self._run, self._resets)

    def _check_step(self, step_ms: float) -> None:
        self._odd_steps = 0 if _SHORTEST_STEP_MS < step_ms <= MAX_GAP_MS else self._odd_steps + 1
        self.problem = _describe_step(step_ms) if self._odd_steps >= _ODD_STEPS_TO_WARN else None


def _describe_step(step_ms: float) -> str:
    if step_ms < 0:
        cause = "run backwards"
    elif step_ms == 0:
        cause = "do not advance"
    elif step_ms <= _SHORTEST_STEP_MS:
        cause = f"are only {step_ms:.2g} ms apart, as they would be in seconds, or for bare images sent in a rush"
    else:
        cause = f"are {step_ms:.0f} ms apart, as they would be in microseconds, or at under one frame a second"
    return f"No gesture can be recognised, because capture times {cause}: send each frame's time in milliseconds."
