"""How often one stream may run the tracker's networks. It bounds what a stream costs, whatever it shows.

The unit is one run of the landmark network.
"""

from dataclasses import dataclass

RUNS_A_SECOND = 4.5
RESERVE = 14.0
"""Saved while little happens, so that a gesture is followed closely. Only movement that goes on is rationed."""

_PALM_RUN_PIXELS = 134**2  # the palm detector costs one run for an input of this area
_AMPLE = 6.0  # above it, runs are risked on faint palms
_LOW = 2.0  # below it, a hand is measured in every second frame at most
_LOW_GAP_MS = 100.0
_KEPT_FROM_SEARCH = 1.0  # a palm is of no use without landmarks


@dataclass
class InferenceBudget:
    runs: float = RESERVE
    reserve: float = RESERVE
    used_in_frame: bool = False

    def earn(self, elapsed_ms: float) -> None:
        self.runs, self.used_in_frame = min(self.runs + RUNS_A_SECOND * elapsed_ms / 1000, self.reserve), False

    def can_measure(self, since_measured_ms: float) -> bool:
        return self.runs >= (0 if since_measured_ms > _LOW_GAP_MS else _LOW)

    def can_search(self) -> bool:
        """Not in a frame that has been measured, whose answer would then wait for three networks."""
        return self.runs > _KEPT_FROM_SEARCH and not self.used_in_frame

    def is_ample(self) -> bool:
        return self.runs > _AMPLE

    def spend_on_landmarks(self) -> None:
        self.runs, self.used_in_frame = self.runs - 1, True

    def spend_on_search(self, size: int) -> None:
        self.runs -= size**2 / _PALM_RUN_PIXELS
