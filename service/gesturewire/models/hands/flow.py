"""Carries landmarks from one frame to the next by optical flow, for a twentieth of the landmark network's cost."""

from typing import NamedTuple

import cv2
import numpy as np

from gesturewire.arrays import Pixels, Points
from gesturewire.models.regions import Region

_PATCH = 64
_MARGIN = 1.3
_WINDOW, _LEVELS = (11, 11), 2
_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03


class Flow(NamedTuple):
    points: Points
    doubt: float
    """How unlike itself the hand looks in its new place, as a share of its contrast."""


class Sighting:
    """A small grey picture of a hand, and its landmarks in that."""

    def __init__(self, frame: Pixels, region: Region, points: Points) -> None:
        self._region = Region(region.centre, _MARGIN * region.side)
        self._patch = _patch(frame, self._region)
        self._points = self._region.to_crop(points, _PATCH)

    def find_in(self, frame: Pixels, lead: complex) -> Flow:
        """`lead` is how far the hand is expected to have moved."""
        region = Region(self._region.centre + lead, self._region.across)
        # From whole pixels, or the flow would magnify the rounding differences between runtimes.
        before = self._points.round().astype(np.complex64).view(np.float32).reshape(-1, 2)
        after, found, errors = cv2.calcOpticalFlowPyrLK(
            self._patch, _patch(frame, region), before, None, winSize=_WINDOW, maxLevel=_LEVELS, criteria=_UNTIL
        )
        contrast = cv2.meanStdDev(self._patch[16:-16, 16:-16])[1].item() + 2
        doubt = float(np.where(found, errors, contrast).mean()) / contrast
        return Flow(region.to_frame(self._points + (after - before).view(np.complex64)[:, 0], _PATCH), doubt)


def _patch(frame: Pixels, region: Region) -> Pixels:
    # Sampled at twice the size and averaged, or a near hand's patch would be all aliasing.
    grey = cv2.cvtColor(region.crop(frame, 2 * _PATCH, True, cv2.INTER_NEAREST), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA))
