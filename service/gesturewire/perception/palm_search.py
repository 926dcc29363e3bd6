"""Decides when and where to run the palm detector, the costliest step: where something moved, and seldom otherwise."""

from typing import NamedTuple

from gesturewire.perception.hand_networks import CLOSE_INPUT, WIDE_INPUT
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.regions import Region

MIN_MOTION = 0.6  # Summed over the map, this is a small, distant hand that moves slowly.
_RIVAL_MOTION = 3.0  # This many times more must move elsewhere before a search for a new lead hand begins.
_SECOND_HAND_MOTION = 0.7  # The tracked hand's own forearm seldom moves more than this share of it.
_RIVAL_EVERY_MS = 240.0
_STILL_EVERY_MS = 1000.0
_SETTLING_MS = 400.0  # A hand that has just stopped is sharp at last, so searching goes on for this long.
_BACK_OFF_MS, _MAX_BACK_OFF_MS = 35.0, 260.0
_MANY_FAILURES = 12  # After this many, a still scene and the whole frame are searched half as often.
_WHOLE_FRAME_EVERY = 5


class SearchRequest(NamedTuple):
    region: Region
    size: int
    """The side of the palm detector's input, in pixels."""


class PalmSearch(NamedTuple):
    since_search_ms: float = _STILL_EVERY_MS
    since_motion_ms: float = _SETTLING_MS
    failures: int = 0
    """The number of searches since a hand was last found."""
    last_motion: Region | None = None

    def plan(
        self, frame: FrameMotion, tracked: Region | None, affordable: bool, wants_second: bool
    ) -> tuple["PalmSearch", SearchRequest | None]:
        """The state after this frame, and where to search in it if that is worth the cost."""
        search = self._replace(
            since_search_ms=self.since_search_ms + frame.elapsed_ms,
            since_motion_ms=self.since_motion_ms + frame.elapsed_ms,
        )
        slowdown = 1 if search.failures < _MANY_FAILURES else 2
        if tracked and not (affordable and search.since_search_ms >= _RIVAL_EVERY_MS):
            return search, None
        motion = frame.motion(tracked)
        if motion.elsewhere >= (_SECOND_HAND_MOTION if wants_second else _RIVAL_MOTION) * motion.of_hand + MIN_MOTION:
            search = search._replace(since_motion_ms=0, last_motion=frame.around(motion))
        elif tracked:
            return search, None
        elif search.since_motion_ms > _SETTLING_MS:
            search = search._replace(last_motion=None)
            if search.since_search_ms < slowdown * _STILL_EVERY_MS:
                return search, None
        # Movement in which no hand is ever found is a head or a passer-by, so the search backs off.
        if not affordable or search.since_search_ms < min(_BACK_OFF_MS * (search.failures - 1), _MAX_BACK_OFF_MS):
            return search, None
        search = search._replace(since_search_ms=0, failures=search.failures + 1)
        # A close view finds small hands but can cut a near one in half, so some searches take in the whole frame.
        if search.last_motion and search.failures % (slowdown * _WHOLE_FRAME_EVERY):
            return search, SearchRequest(search.last_motion, CLOSE_INPUT)
        return search, SearchRequest(frame.whole(), WIDE_INPUT)
