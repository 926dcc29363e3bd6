"""Measures how busy the inference workers are, and how closely live sessions can be tracked at that load."""

import math
import time

import numpy as np

from gesturewire.perception.budget import ECONOMY_RATE, FULL_RATE

_REPORTED_S, _RECENT_S = 10.0, 1.0
# The rate falls steeply at first, because a hand in view uses only about 15 tokens a second.
_LOADS, _RATES = (0.45, 0.5, 0.7), (FULL_RATE, 15, ECONOMY_RATE)


class LoadMeter:
    """Exponential moving averages of the share of workers that are busy."""

    def __init__(self) -> None:
        self._busy, self._at = 0.0, time.monotonic()
        self._averages = dict.fromkeys((_REPORTED_S, _RECENT_S), 0.0)

    def set_busy(self, share: float) -> None:
        now, busy = time.monotonic(), self._busy
        for memory_s, average in self._averages.items():
            self._averages[memory_s] = busy + (average - busy) * math.exp((self._at - now) / memory_s)
        self._busy, self._at = share, now

    def load(self) -> float:
        """The load over about ten seconds, from 0 to 1."""
        self.set_busy(self._busy)
        return self._averages[_REPORTED_S]

    def token_rate(self) -> float:
        """The inference budget's rate under `--tracking auto`. It follows the last second, to react at once."""
        self.set_busy(self._busy)
        return float(np.interp(self._averages[_RECENT_S], _LOADS, _RATES))
