"""Decides when and where to run the palm detector, the costliest step: where something moved, and seldom otherwise."""

import math
from typing import NamedTuple

from gesturewire.perception.config import SearchConfig
from gesturewire.perception.hand_networks import CLOSE_INPUT, WIDE_INPUT
from gesturewire.perception.motion_regions import ViewPicture
from gesturewire.regions import Region


class SearchRequest(NamedTuple):
    region: Region
    size: int
    """The side of the palm detector's input, in pixels."""


class PalmSearch(NamedTuple):
    since_search_ms: float = math.inf
    since_motion_ms: float = math.inf
    failures: int = 0
    """The number of searches since a hand was last found."""
    last_motion: Region | None = None

    def plan(
        self, config: SearchConfig, picture: ViewPicture, tracked: Region | None, affordable: bool, wants_second: bool
    ) -> tuple["PalmSearch", SearchRequest | None]:
        """The state after this frame, and where to search in it if that is worth the cost."""
        search = self._replace(
            since_search_ms=self.since_search_ms + picture.elapsed_ms,
            since_motion_ms=self.since_motion_ms + picture.elapsed_ms,
        )
        slowdown = 1 if search.failures < config.many_failures else 2
        if tracked and not (affordable and search.since_search_ms >= config.rival_every_ms):
            return search, None
        motion = picture.motion(tracked)
        ratio = config.second_hand_motion if wants_second else config.rival_motion
        if motion.elsewhere >= ratio * motion.of_hand + config.min_motion:
            search = search._replace(since_motion_ms=0, last_motion=picture.around(motion))
        elif tracked:
            return search, None
        elif search.since_motion_ms > config.settling_ms:
            search = search._replace(last_motion=None)
            if search.since_search_ms < slowdown * config.still_every_ms:
                return search, None
        wait_ms = min(config.back_off_ms * (search.failures - 1), config.max_back_off_ms)
        if not affordable or search.since_search_ms < wait_ms:
            return search, None
        search = search._replace(since_search_ms=0, failures=search.failures + 1)
        if search.last_motion and search.failures % (slowdown * config.whole_view_every):
            return search, SearchRequest(search.last_motion, CLOSE_INPUT)
        return search, SearchRequest(picture.whole(), WIDE_INPUT)
