"""Measures how busy the inference workers are, and how closely live sessions can be tracked at that load."""

import math
import time

import numpy as np

from gesturewire.perception.budget import ECONOMY_RATE, FULL_RATE

RECENT_S = 1.0
_STEADY_S, _REPORTED_S = 4.0, 10.0
# The rate falls steeply at first, because a hand in view uses only about 15 tokens a second.
_LOADS, _RATES = (0.45, 0.5, 0.65), (FULL_RATE, 15, ECONOMY_RATE)


class MovingRate:
    """An exponential moving average of how much is added in a second."""

    def __init__(self, memory_s: float) -> None:
        self._memory_s, self._value, self._at = memory_s, 0.0, time.monotonic()

    def add(self, amount: float) -> None:
        self._value, self._at = self.now() + amount / self._memory_s, time.monotonic()

    def now(self) -> float:
        return self._value * math.exp((self._at - time.monotonic()) / self._memory_s)


class LoadMeter:
    """A load is the share of the workers' time that is in use, from 0 to 1.

    Files and floods take only the time that cameras leave, so they are left out of the cameras' load.
    """

    def __init__(self, workers: int, full_batch_s: float) -> None:
        self._workers, self._full_batch_s = workers, full_batch_s
        self._all, self._recent, self._steady = map(MovingRate, (_REPORTED_S, RECENT_S, _STEADY_S))

    def add_batch(self, seconds: float, camera_share: float) -> None:
        # A GPU is always busy with something, and takes more streams by making its batches longer.
        used = seconds * (seconds / self._full_batch_s if seconds < self._full_batch_s else 1) / self._workers
        self._all.add(used)
        self._recent.add(used * camera_share)
        self._steady.add(used * camera_share)

    def load(self) -> float:
        """The load of all work, over about ten seconds."""
        return min(self._all.now(), 1)

    def camera_loads(self) -> tuple[float, float]:
        """The cameras' load over about a second, and over about four."""
        return self._recent.now(), self._steady.now()

    def token_rate(self) -> float:
        """The inference budget's rate under `--tracking auto`. It follows the last second, to react at once."""
        return float(np.interp(self._recent.now(), _LOADS, _RATES))
