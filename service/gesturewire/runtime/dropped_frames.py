"""Notices that a session is losing frames, and words the `overloaded` warning."""

from collections import deque

from gesturewire.throttle import WarningThrottle
from gesturewire_client.protocol import SessionWarning, WarningCode

_FRAMES, _WITHIN_S = 4, 2.0  # A gesture survives the loss of fewer frames than this.
_MESSAGE = (
    "Frames are coming faster than they can be processed, so some are dropped and gestures can be missed: "
    "send smaller frames, use fewer cameras, or add cores."
)


class DroppedFrames:
    def __init__(self) -> None:
        self._dropped_at: deque[float] = deque(maxlen=_FRAMES)
        self._throttle = WarningThrottle()

    def add(self, now: float) -> SessionWarning | None:
        """Count a dropped frame, and return the warning if it is due."""
        self._dropped_at.append(now)
        losing = len(self._dropped_at) == _FRAMES and now - self._dropped_at[0] < _WITHIN_S
        warning = SessionWarning(code=WarningCode.OVERLOADED, message=_MESSAGE)
        return warning if losing and self._throttle.due([warning]) else None
