"""Holds one client to the stated message rates."""

import time

from gesturewire.server.settings import CONTROLS_A_SECOND, FRAMES_A_SECOND

_BURST_S = 2.0


class RateLimiter:
    """Each message is charged the time that it may take up, and a client in debt waits."""

    def __init__(self) -> None:
        self._paid_until = self._unhindered_at = time.monotonic() - _BURST_S

    def charge(self, is_frame: bool) -> float:
        """Seconds to wait before this message is handled."""
        now, rate = time.monotonic(), FRAMES_A_SECOND if is_frame else CONTROLS_A_SECOND
        self._paid_until = max(self._paid_until, now - _BURST_S) + 1 / rate
        if self._paid_until < now - _BURST_S / 2:
            self._unhindered_at = now
        return max(self._paid_until - now, 0)

    def flooding_for_s(self) -> float:
        return time.monotonic() - self._unhindered_at
