"""When and where to run the palm detector, the costliest step: where something moved, and seldom otherwise."""

from dataclasses import dataclass
from typing import NamedTuple

from gesturewire.perception.hand_networks import CLOSE_INPUT, WIDE_INPUT
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.regions import Region

_MIN_MOTION = 0.6  # summed over the map: a small, distant hand that moves slowly
_RIVAL_MOTION = 3.0  # how much more must move elsewhere before a tracked hand is doubted
_RIVAL_EVERY_MS = 240.0
_STILL_EVERY_MS = 1000.0
_SETTLING_MS = 400.0  # a hand that has just stopped is sharp at last, so searching goes on for this long
_BACK_OFF_MS, _MAX_BACK_OFF_MS = 35.0, 260.0
_HOPELESS_AFTER = 12  # failures, after which a still scene and the whole frame are searched half as often
_WHOLE_FRAME_EVERY = 5


class SearchRequest(NamedTuple):
    region: Region
    size: int
    """The palm detector's input."""


@dataclass
class Search:
    since_search_ms: float = _STILL_EVERY_MS
    since_motion_ms: float = _SETTLING_MS
    failures: int = 0
    """Searches since a hand was last found."""
    last_motion: Region | None = None

    def plan(self, scene: FrameMotion, tracked: Region | None, affordable: bool) -> SearchRequest | None:
        """Where to search in this frame, if it is worth the cost."""
        self.since_search_ms += scene.elapsed_ms
        self.since_motion_ms += scene.elapsed_ms
        patience = 1 if self.failures < _HOPELESS_AFTER else 2
        if tracked and not (affordable and self.since_search_ms >= _RIVAL_EVERY_MS):
            return None
        motion = scene.motion(tracked)
        if motion.elsewhere >= _RIVAL_MOTION * motion.of_hand + _MIN_MOTION:
            self.since_motion_ms, self.last_motion = 0, scene.around(motion)
        elif tracked:
            return None
        elif self.since_motion_ms > _SETTLING_MS:
            self.last_motion = None
            if self.since_search_ms < patience * _STILL_EVERY_MS:
                return None
        # Movement that keeps holding no hand is a head or a passer-by, and is searched less often.
        if not affordable or self.since_search_ms < min(_BACK_OFF_MS * (self.failures - 1), _MAX_BACK_OFF_MS):
            return None
        self.since_search_ms = 0
        self.failures += 1
        # A close view finds small hands, but can cut a near one in half.
        if self.last_motion and self.failures % (patience * _WHOLE_FRAME_EVERY):
            return SearchRequest(self.last_motion, CLOSE_INPUT)
        return SearchRequest(scene.whole(), WIDE_INPUT)
