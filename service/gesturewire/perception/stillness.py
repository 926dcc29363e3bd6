"""Skips the work on a scene in which nothing happens.

Once a model's whole window has had no hand and no motion, more of the same would leave its scores as they are. Each
frame is then only previewed at a small size, and the first that differs is processed in full.
"""

from typing import NamedTuple

import cv2
import numpy as np

from gesturewire.arrays import Floats
from gesturewire.perception.decoding import RawFrame, decode_preview

_CELLS = 40, 30
# These are shares of a cell's brightness. Together they are about the motion that would start a palm search.
_NOISE, _CHANGE = 0.04, 0.04


class Stillness(NamedTuple):
    calm_ms: float = 0
    """How long there has been no hand and no motion."""
    reference: Floats | None = None
    """The preview of the last frame that was processed in full. Comparing with it shows a slow change too."""

    def after(self, frame: RawFrame, active: bool, elapsed_ms: float, window_ms: float) -> "Stillness":
        """The state after a frame that was processed in full."""
        calm_ms = 0 if active else self.calm_ms + elapsed_ms
        return Stillness(calm_ms, _cells(frame) if calm_ms > window_ms else None)

    def can_skip(self, frame: RawFrame) -> bool:
        if self.reference is None or (cells := _cells(frame)) is None:
            return False
        brightness = self.reference + 0.3 * self.reference.mean() + 4
        return bool(np.maximum(np.abs(cells - self.reference) / brightness - _NOISE, 0).sum() < _CHANGE)


def _cells(frame: RawFrame) -> Floats | None:
    small = decode_preview(frame)
    return None if small is None else cv2.resize(small, _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)
