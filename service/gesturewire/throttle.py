"""Limits how often a warning that still holds is repeated."""

import math
import time
from collections.abc import Callable, Iterable

from gesturewire_client.protocol import SessionWarning


class WarningThrottle:
    def __init__(self, every_s: float = 10, clock: Callable[[], float] = time.monotonic) -> None:
        self._every_s, self._clock = every_s, clock
        self._warned_at: dict[str, float] = {}

    def due(self, warnings: Iterable[SessionWarning]) -> list[SessionWarning]:
        """Those whose code has not been let through in the last `every_s`."""
        now = self._clock()
        due = [warning for warning in warnings if now - self._warned_at.get(warning.code, -math.inf) >= self._every_s]
        self._warned_at |= {warning.code: now for warning in due}
        return due
