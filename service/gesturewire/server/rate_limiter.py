"""The rate limit on one client's frames and control messages."""

import time

from gesturewire.server.settings import CONTROLS_A_SECOND, FRAMES_A_SECOND

_BURST_S = 2.0


class RateLimiter:
    """A token bucket, counted in seconds, that allows bursts of `_BURST_S`.

    Each message costs 1 / rate seconds, and a client that has overdrawn the bucket waits.
    """

    def __init__(self) -> None:
        self._paid_until = self._half_full_at = time.monotonic() - _BURST_S

    def charge(self, is_frame: bool) -> float:
        """Charge for one message, and return the seconds to wait before it is handled."""
        now, rate = time.monotonic(), FRAMES_A_SECOND if is_frame else CONTROLS_A_SECOND
        self._paid_until = max(self._paid_until, now - _BURST_S) + 1 / rate
        if self._paid_until < now - _BURST_S / 2:
            self._half_full_at = now
        return max(self._paid_until - now, 0)

    def flooding_for_s(self) -> float:
        """The seconds since a message last left the bucket more than half full."""
        return time.monotonic() - self._half_full_at
