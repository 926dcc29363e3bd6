"""Decides when a hand's thumb and index finger are pinched. Distances are in palm lengths."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gesturewire.events.config import PointerConfig
from gesturewire.events.follower import FollowedHand
from gesturewire.events.poses import PoseReader
from gesturewire.models.poses.features import TIPS

_TOUCHING, _APART = 0.15, 0.8
_DEPTH_ERROR = 0.3  # The tracker puts touching fingertips up to this far apart in depth.
# In a fist the index finger's tip is near the thumb too. The nearer that tip is to the wrist, the less sure of a fist
# the pose network needs to be. A pinch that is down already is let go only by a sure one.
_SURELY_FOLDED, _FOLDED, _HALF_FOLDED = 0.75, 0.9, 1.2
_MAYBE_FIST, _SURELY_FIST = 0.3, 0.85
# A hand that is closing into a fist passes through a pinch, but its fingers go on folding faster than this.
_FOLDING_A_SECOND = 0.5


def finger_gap(hand: FollowedHand) -> float:
    """The distance from the thumb's tip to the index finger's."""
    points, depths = hand.tracked.points, hand.tracked.depths
    in_depth = max(abs(depths[4] - depths[8]) / hand.palm - _DEPTH_ERROR, 0)
    return math.hypot(abs(points[4] - points[8]) / hand.palm, in_depth)


def pinch_strength(hand: FollowedHand, reader: PoseReader) -> float:
    """From 0, for fingers that are apart or in a fist, to 1 for those that touch."""
    return 0 if _is_fist(hand, reader) else float(np.interp(finger_gap(hand), (_TOUCHING, _APART), (1, 0)))


def _is_fist(hand: FollowedHand, reader: PoseReader, surely: bool = False) -> bool:
    index, probability = _extensions(hand)[0], reader.probabilities(hand)["fist"]
    if probability > _SURELY_FIST or index < _SURELY_FOLDED:
        return True
    return not surely and (index < _FOLDED or (index < _HALF_FOLDED and probability > _MAYBE_FIST))


def _extensions(hand: FollowedHand) -> list[float]:
    """Each finger's tip's distance from the wrist, starting with the index finger."""
    points, depths, tips = hand.tracked.points, hand.tracked.depths, TIPS[1:]
    distances = np.hypot(np.abs(points[tips] - points[0]), depths[tips] - depths[0])
    return [float(distance) / hand.palm for distance in distances]


@dataclass(slots=True)
class Pinch:
    reader: PoseReader
    config: PointerConfig
    is_down: bool = False
    is_touching: bool = False
    """True from the first frame of a pinch. It is down once a second frame agrees."""
    is_fist: bool = False
    _armed: bool = False
    """False until the fingers have been seen apart, so a hand that comes up holding something presses nothing."""
    _extension: float = 0

    def update(self, hand: FollowedHand, elapsed_ms: float) -> None:
        gap, extension, was_touching = finger_gap(hand), fmean(_extensions(hand)), self.is_touching
        settled = abs(extension - self._extension) <= _FOLDING_A_SECOND * elapsed_ms / 1000
        self.is_fist = _is_fist(hand, self.reader, surely=self.is_down)
        self.is_touching = gap < (self.config.up_gap if self.is_down else self.config.down_gap) and not self.is_fist
        self._armed = (self._armed or gap > self.config.up_gap) and not _is_fist(hand, self.reader, surely=True)
        self.is_down = self.is_touching and (self.is_down or (self._armed and was_touching and settled))
        self._extension = extension
