"""Admission control: whether a process has room for another camera, and which to shed when it is overloaded.

A server that takes on too many loses every camera's gestures, and so it is better to serve fewer. Times are seconds.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from gesturewire.runtime.load import RECENT_S
from gesturewire.runtime.scheduler import COSTLY_S

Key = TypeVar("Key")

_FULL_LOAD = 0.85  # Tracking has stepped down to `economy` by now, and the rest absorbs bursts of gestures.
_OVERLOAD = 0.88  # Below this, late frames are not for want of workers.
_MAX_LATE_SHARE = 0.05
_FEW = 4  # With fewer cameras, much of the last second's load may be that of one that has left.
_LONGEST_WAIT_S = 0.06  # A camera that waits longer than this for each turn cannot have 15 frames a second.
_GRACE_S, _NEWCOMER_GRACE_S = 2.0, 0.5
_SATURATED_GRACE_S = 3.0  # New cameras cost double for about this long, while they spend their saved tokens.
_NEW_FOR_S = 3.0
_RUSH_WAIT_S = 0.25  # A shorter wait passes by itself, once newcomers have settled and tracking has stepped down.
_SHED_EVERY_S = 0.7
_SPARE = 0.85
# A stream that loses frames costs more, which makes a small excess look like a large one. So few go at first, and the
# share doubles each time that it was not enough.
_FIRST_SHED, _MOST_SHED = 0.15, 0.6
_OUTLIER_RATIO = 2.0  # Costly cameras that are closer than this to the cheapest are just on a slow model or machine.


class CameraUse(NamedTuple):
    age_s: float
    """The time for which it has been streaming."""
    frame_cost_s: float
    is_thinned: bool = False
    """True while it sends only a frame a second, of a still scene."""

    @property
    def weight(self) -> float:
        """Its frame rate, as a share of the full one."""
        return 1 / 15 if self.is_thinned else 1


def has_room(recent_load: float, steady_load: float, cameras: Sequence[CameraUse]) -> bool:
    """Whether another camera may join these, given the ordinary ones' load. A costly one would make way for it."""
    ordinary = [camera for camera in cameras if camera.frame_cost_s <= COSTLY_S]
    if (weight := sum(camera.weight for camera in ordinary)) < _FEW:
        return not ordinary or steady_load < _FULL_LOAD
    # A moving average has seen only part of a new camera's work. Without the rest, a rush of them would all get in.
    seen = sum(camera.weight * (1 - math.exp(-max(camera.age_s, 0.2) / RECENT_S)) for camera in ordinary)
    return max(recent_load * weight / seen, steady_load) < _FULL_LOAD


class LoadShedder:
    """Sheds cameras once the workers are saturated, or turns come too late, for longer than a passing stall lasts."""

    def __init__(self) -> None:
        self._overloaded_since, self._late_since, self._shed_at = math.inf, math.inf, -math.inf
        self._next_share = _FIRST_SHED

    def excess(
        self, load: float, late_share: float, turn_wait_s: float, cameras: Mapping[Key, CameraUse], now: float
    ) -> list[Key]:
        """Which of the cameras, given oldest first, to shed now. Call it several times a second. One is always kept.

        While any are far costlier than the rest, only they go. After them, the newest do. Closing a thinned one frees
        little, so those are spared while several others are at the full rate.
        """
        busy = {key: camera for key, camera in cameras.items() if not camera.is_thinned}
        cameras = busy if len(busy) >= _FEW else cameras
        costs_s = {key: camera.frame_cost_s for key, camera in cameras.items()}
        usual_s = max(COSTLY_S, _OUTLIER_RATIO * min(costs_s.values(), default=0))
        outliers = sorted((key for key in cameras if costs_s[key] > usual_s), key=costs_s.__getitem__)
        # Workers that are always busy are no trouble while their answers come in time.
        falling_behind = late_share > _MAX_LATE_SHARE and len(cameras) >= _FEW
        saturated = load > _OVERLOAD and (falling_behind or bool(outliers))
        count = self._count(saturated, turn_wait_s, [camera.age_s for camera in cameras.values()], now)
        return (outliers or list(cameras))[::-1][:count]

    def _count(self, saturated: bool, turn_wait_s: float, camera_ages_s: Sequence[float], now: float) -> int:
        late = turn_wait_s > _LONGEST_WAIT_S
        if not late:
            self._next_share = _FIRST_SHED
        if len(camera_ages_s) < 2 or not (saturated or late):
            self._overloaded_since = self._late_since = math.inf
            return 0
        self._overloaded_since = min(self._overloaded_since, now)
        self._late_since = min(self._late_since, now) if late else math.inf
        # Those who have only just come are the likely cause, and have the least to lose.
        rushed = min(camera_ages_s) < _NEW_FOR_S and turn_wait_s > _RUSH_WAIT_S
        grace_s = _NEWCOMER_GRACE_S if rushed else _GRACE_S
        if now - self._late_since < grace_s:
            if now - self._overloaded_since < _SATURATED_GRACE_S:
                return 0
            self._overloaded_since = math.inf  # The load takes a while to show what one camera fewer has done.
            return 1
        if now - self._shed_at < _SHED_EVERY_S:
            return 0
        self._overloaded_since = self._shed_at = now
        # Of a rush, enough go for the wait to become one that passes by itself.
        rush_share = min(1 - _RUSH_WAIT_S / turn_wait_s, _MOST_SHED) if rushed else 0
        largest_share = max(rush_share, self._next_share)
        self._next_share = min(2 * self._next_share, _MOST_SHED)
        # Cameras take turns, so the wait is in proportion to their number.
        share = min(1 - _SPARE * _LONGEST_WAIT_S / turn_wait_s, largest_share)
        return max(int(share * len(camera_ages_s)), 1)
