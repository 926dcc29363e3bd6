"""Works out when a camera's frames were captured, so that video which was held up is not taken for the present."""

import math

_DRIFT = 0.01  # A camera's clock may run slow by this share without seeming to fall behind.


class CaptureClock:
    """One connection's map from the camera's timestamps to `time.monotonic()`.

    The frame that came quickest is taken to have had no delay. Every other frame's extra delay is its lag.
    """

    def __init__(self) -> None:
        self._offset_s = self._first_offset_s = math.inf
        self._last_s = math.inf

    def place(self, timestamp_s: float, now: float) -> tuple[float, float]:
        """A frame's time with the camera's own spacing, which is for the model, and its moment of capture."""
        if timestamp_s < self._last_s:  # This is the first frame, or the camera's clock was set back.
            self._offset_s = self._first_offset_s = now - timestamp_s
        else:
            self._offset_s = min(self._offset_s + _DRIFT * (timestamp_s - self._last_s), now - timestamp_s)
        self._last_s = timestamp_s
        return timestamp_s + self._first_offset_s, timestamp_s + self._offset_s
