"""A token bucket that limits how often the hand networks run for one person, and so bounds what they cost.

One token pays for one run of the landmark network.
"""

from typing import NamedTuple

ECONOMY_RATE, FULL_RATE = 6.0, 60.0
"""Tokens a second. The full rate pays for every run that the tracker can want at 15 frames a second."""
EVERY_FRAME_RATE = 120.0
"""At this rate a hand is never carried by optical flow, which is too rough for a pointer."""
CAPACITY = 14.0
"""The bucket fills while little happens, so a gesture after a pause is followed closely."""

_PALM_PIXELS_A_TOKEN = 134**2  # The palm detector's cost grows with its input's area.
_AMPLE = 6.0  # Above this, tokens are risked on faint palms.
_GENEROUS_RATE = 20.0  # From this rate, tokens are spent on looking for a second hand.
_KEPT_FROM_SEARCH = 1.0  # A palm is of no use without a run of the landmark network after it.
_MAX_SLOWDOWN = 3.0


def search_slowdown(rate: float) -> float:
    """How many times less often routine searches run at this rate: from 1, up to 3 in `economy`."""
    return max(_MAX_SLOWDOWN * ECONOMY_RATE / max(rate, ECONOMY_RATE), 1)


class InferenceBudget(NamedTuple):
    tokens: float = CAPACITY
    capacity: float = CAPACITY
    rate: float = ECONOMY_RATE
    measured: bool = False
    """True when the landmark network has run on the current frame."""

    def refilled(self, elapsed_ms: float) -> "InferenceBudget":
        """The budget at the start of the next frame."""
        return self._replace(tokens=min(self.tokens + self.rate * elapsed_ms / 1000, self.capacity), measured=False)

    def can_measure(self) -> bool:
        return self.tokens >= 0

    @property
    def measures_every_frame(self) -> bool:
        return self.rate >= EVERY_FRAME_RATE

    def can_search(self) -> bool:
        """On a tight budget, a measured frame is not searched too, since its answer would wait for three networks."""
        return self.tokens > _KEPT_FROM_SEARCH and (self.is_generous() or not self.measured)

    def is_ample(self) -> bool:
        return self.tokens > _AMPLE

    def is_generous(self) -> bool:
        return self.rate >= _GENEROUS_RATE and self.is_ample()

    def after_landmarks(self) -> "InferenceBudget":
        return self._replace(tokens=self.tokens - 1, measured=True)

    def after_search(self, input_size: int) -> "InferenceBudget":
        return self._replace(tokens=self.tokens - input_size**2 / _PALM_PIXELS_A_TOKEN)
