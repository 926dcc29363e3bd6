"""Tracks landmarks between frames by pyramidal Lucas-Kanade optical flow, at a twentieth of their network's cost."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels, Points
from gesturewire.kernels import kernel
from gesturewire.regions import Region

_PATCH = 64
_MARGIN = 1.3
_WINDOW, _LEVELS = (11, 11), 2
_STOP_CRITERIA = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03
_TRUSTED_ERROR = 0.35  # A landmark that matches worse than this is moved partly with the rest of the hand.


class FlowPatch(NamedTuple):
    """A small grey picture of the upright square about a hand."""

    patch: Pixels
    centre: complex
    step: float
    """The width of one patch pixel, in frame pixels."""

    @classmethod
    def of(cls, frame: Pixels, region: Region) -> "FlowPatch":
        square = Region(region.centre, _MARGIN * region.side)
        # The patch is sampled at twice its size and averaged, since a near hand would otherwise alias badly.
        grey = cv2.cvtColor(square.crop(frame, 2 * _PATCH, True, cv2.INTER_NEAREST), cv2.COLOR_RGB2GRAY)
        patch = cv2.resize(grey, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
        return cls(np.asarray(patch), square.centre, square.side / _PATCH)


class Flow(NamedTuple):
    points: Points
    moved: complex
    """The points' mean displacement."""
    error: float
    """The mean matching error of the landmarks, as a share of the hand's contrast."""


def flow_between(earlier: FlowPatch, later: FlowPatch, points: Points) -> Flow:
    """Move `points` from the earlier patch's frame to the later one's. Both patches must have the same scale."""
    before = _in_patch(points, earlier.centre, earlier.step)
    matched: Any = cv2.calcOpticalFlowPyrLK(
        earlier.patch, later.patch, before, None, winSize=_WINDOW, maxLevel=_LEVELS, criteria=_STOP_CRITERIA
    )
    shift = later.centre - earlier.centre
    return Flow(*_move_landmarks(points, shift, earlier.step, earlier.patch, before, *matched))


@kernel
def _in_patch(points: Points, centre: complex, step: float) -> Floats:
    """The points in whole patch pixels. With fractions, flow would magnify rounding differences between backends."""
    pairs = np.empty((len(points), 2), np.float32)
    for index in range(len(points)):
        point = (points[index] - centre) / step
        pairs[index, 0], pairs[index, 1] = round(point.real) + _PATCH // 2, round(point.imag) + _PATCH // 2
    return pairs


@kernel
def _move_landmarks(
    points: Points,
    shift: complex,
    step: float,
    patch: Pixels,
    before: Floats,
    after: Floats,
    found: Pixels,
    errors: Floats,
) -> tuple[Points, complex, float]:
    """The fields of a `Flow`. The worse a landmark matched, the more it follows the hand's weighted mean step."""
    count, contrast = len(points), _contrast(patch)
    steps, weights = np.empty(count, np.complex128), np.empty(count)
    common, total_weight, flow_error = 0j, 0.0, 0.0
    for i in range(count):
        error = errors[i, 0] / contrast if found[i, 0] else 3.0
        steps[i] = shift + step * complex(after[i, 0] - before[i, 0], after[i, 1] - before[i, 1])
        weights[i] = (_TRUSTED_ERROR / (error + 0.1)) ** 2
        common, total_weight = common + weights[i] * steps[i], total_weight + weights[i]
        flow_error += (error if found[i, 0] else 1.0) / count
    common, moved, landmarks = common / total_weight, 0j, np.empty(count, np.complex128)
    for i in range(count):
        own_step = common + min(weights[i], 1.0) * (steps[i] - common)
        landmarks[i], moved = points[i] + own_step, moved + own_step / count
    return landmarks, moved, flow_error


@kernel
def _contrast(patch: Pixels) -> float:
    """The standard deviation of brightness in the middle of the patch, where the hand is, plus a small floor."""
    total, squares, count = 0.0, 0.0, (_PATCH // 2) ** 2
    for y in range(_PATCH // 4, 3 * _PATCH // 4):
        for x in range(_PATCH // 4, 3 * _PATCH // 4):
            total, squares = total + float(patch[y, x]), squares + float(patch[y, x]) ** 2
    return math.sqrt(max(squares / count - (total / count) ** 2, 0.0)) + 2
