"""A seeded random number generator with the distributions that the simulator uses."""

import math
from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate
from typing import TypeVar

import numpy as np

from gesturewire.arrays import Floats, Points

T = TypeVar("T")


class Rng:
    """A wrapper of numpy's generator. Calling it as `rng(low, high)` draws from a uniform distribution."""

    def __init__(self, *seed: int) -> None:
        self.generator = np.random.default_rng(seed)

    def __call__(self, low: float, high: float) -> float:
        return low + (high - low) * self.generator.random()

    def log(self, low: float, high: float) -> float:
        """Draw from a log-uniform distribution."""
        return math.exp(self(math.log(low), math.log(high)))

    def about(self, spread: float) -> float:
        """Draw from a normal distribution with mean 0 and standard deviation `spread`."""
        return self.generator.normal(0, spread)

    def chance(self, probability: float) -> bool:
        return self.generator.random() < probability

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def pick(self, *options: T) -> T:
        return options[self.generator.integers(len(options))]

    def weighted(self, weights: Mapping[T, float]) -> T:
        bounds = list(accumulate(weights.values()))
        return list(weights)[bisect(bounds, self(0, bounds[-1]))]

    def scatter(self, *shape: int) -> Points:
        """Draw 2D points, as complex numbers, with standard normal coordinates."""
        return self.generator.normal(size=shape) + 1j * self.generator.normal(size=shape)

    def drift(self, seconds: Floats, hertz: float, channels: int = 1) -> Floats:
        """Smooth noise of unit variance and frequencies around `hertz`, with shape (times, channels)."""
        rates = hertz * self.generator.uniform(0.3, 1.7, (4, channels))
        phases = self.generator.random((4, channels))
        return np.asarray(np.sin(2 * np.pi * (seconds[:, None, None] * rates + phases)).sum(axis=1) / math.sqrt(2))

    def path(self, seconds: Floats, hertz: float) -> Points:
        """Smooth 2D noise, as a complex number for each time."""
        x, y = self.drift(seconds, hertz, 2).T
        return np.asarray(x + 1j * y)
