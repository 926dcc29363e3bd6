"""Tells from a glimpse of a frame that a scene has not changed, so that the frame need not be decoded in full."""

import cv2
import numpy as np

from gesturewire.arrays import Floats
from gesturewire.perception.decoding import decode_preview

_CELLS = 40, 30
# As shares of a cell's brightness. Together they are about what the motion stream needs to start a palm search.
_NOISE, _CHANGE = 0.04, 0.04


class StillScene:
    """Frames are compared with the one that it began with, so a slow change is noticed too."""

    def __init__(self, image: bytes) -> None:
        self._cells = _cells(image)
        if self._cells is not None:
            self._brightness = self._cells + 0.3 * self._cells.mean() + 4

    def shows(self, image: bytes) -> bool:
        if self._cells is None or (cells := _cells(image)) is None:
            return False
        return bool(np.maximum(np.abs(cells - self._cells) / self._brightness - _NOISE, 0).sum() < _CHANGE)


def _cells(image: bytes) -> Floats | None:
    small = decode_preview(image)
    return None if small is None else cv2.resize(small, _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)
