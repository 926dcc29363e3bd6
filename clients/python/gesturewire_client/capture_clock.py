"""Works out when a camera's frames were captured, so that video which was held up is not taken for the present."""

from collections import deque
from statistics import median
from typing import NamedTuple

_WINDOW_S, _WINDOWS = 1.0, 30
_SLOPES_TO_AGREE = 3  # The median of fewer could be one stall.
_MAX_PACE = 2.5  # A camera that halves its frame rate in the dark may go on stamping the full one.
_PACE_TOLERANCE = 0.01
_MAX_EARLY_S = 0.5  # A frame that seems to come sooner than this before its capture has a wrong timestamp.
_MIN_IDLE_SHARE = 0.1


class _Anchor(NamedTuple):
    """The frame that came quickest in a window of time."""

    position_s: float
    arrived_at: float


class CaptureClock:
    """One connection's map from the camera's timestamps to `time.monotonic()`.

    The camera's clock is taken to run at the pace that it has kept for most of the last half minute, and the frame
    that came quickest in that time to have had no delay. Any other frame's extra delay is its lag. So a steady drift
    is followed, while a stall, a connection that turns slow and a reader that cannot keep up all show as lag.
    """

    def __init__(self, now: float) -> None:
        self._timestamp_s: float | None = None
        self._usual_step_s: float | None = None
        self._position_s = self._time_s = 0.0  # These are the sums of the steps, by the camera's clock and by ours.
        self._captured_at = self._arrived_at = self._window_began = now
        self._idle_s = 0.0
        self._quickest = _Anchor(0, now)
        self._anchors: deque[_Anchor] = deque(maxlen=_WINDOWS)
        self._slopes: deque[float] = deque(maxlen=_WINDOWS)
        self._pace = 1.0

    def place(self, timestamp_s: float | None, now: float, waited_s: float) -> tuple[float, float]:
        """A frame's time since the first, with the camera's own spacing, and its moment of capture."""
        step_s = self._step_s(timestamp_s, now)
        self._timestamp_s, self._arrived_at = timestamp_s, now
        self._position_s += step_s
        self._time_s += self._pace * step_s
        self._captured_at = min(self._captured_at + self._due_s(step_s), now)
        self._idle_s += waited_s
        frame = _Anchor(self._position_s, now)
        if now - self._window_began >= _WINDOW_S:
            self._close_window(now)
            self._quickest = frame
        elif now - self._quickest.arrived_at <= self._pace * (frame.position_s - self._quickest.position_s):
            self._quickest = frame
        return self._time_s, self._captured_at

    def _step_s(self, timestamp_s: float | None, now: float) -> float:
        """The step from the last frame. One that cannot be true is replaced, so strays and resets leave no mark."""
        longest_s = (now - self._captured_at + _MAX_EARLY_S) / self._pace
        step_s = 0 if timestamp_s is None or self._timestamp_s is None else timestamp_s - self._timestamp_s
        if 0 < step_s <= longest_s:
            self._usual_step_s = step_s
            return step_s
        if self._usual_step_s is None or self._usual_step_s > longest_s:
            return (now - self._arrived_at) / self._pace
        return self._usual_step_s

    def _close_window(self, now: float) -> None:
        if self._anchors:
            last, new = self._anchors[-1], self._quickest
            slope = (new.arrived_at - last.arrived_at) / max(new.position_s - last.position_s, 1e-9)
            # A reader that seldom waits is working through a backlog, which tells nothing of the camera's clock.
            kept_up = self._idle_s >= _MIN_IDLE_SHARE * (now - self._window_began)
            self._slopes.append(slope if kept_up and 1 / _MAX_PACE <= slope <= _MAX_PACE else 1.0)
        if len(self._slopes) >= _SLOPES_TO_AGREE:
            self._pace = median(self._slopes)
        self._anchors.append(self._quickest)
        self._window_began, self._idle_s = now, 0.0
        due = (arrived_at + self._due_s(self._position_s - position_s) for position_s, arrived_at in self._anchors)
        self._captured_at = min(now, *due)

    def _due_s(self, camera_s: float) -> float:
        """The longest that this much of the camera's time can take by our clock."""
        return (self._pace + _PACE_TOLERANCE) * camera_s
