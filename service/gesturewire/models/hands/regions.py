"""Turned squares of a frame: what the tracker's networks are shown."""

from dataclasses import dataclass

import cv2
import numpy as np

from gesturewire.arrays import Pixels, Points


@dataclass(slots=True)
class Region:
    centre: complex
    across: complex
    """The square's top edge, from its left end to its right, in pixels."""

    def __post_init__(self) -> None:
        # Each crop follows from the last one's landmarks. Whole pixels stop the rounding differences between
        # runtimes and batch sizes from growing through that loop.
        self.centre, self.across = complex(np.round(self.centre)), complex(np.round(self.across))

    @property
    def side(self) -> float:
        return abs(self.across)

    def to_frame(self, points: Points, size: int) -> Points:
        """Map points in a crop `size` pixels wide back to the frame."""
        return self.centre + (points / size - (0.5 + 0.5j)) * self.across

    def crop(self, frame: Pixels, size: int, border: int) -> Pixels:
        step = self.across / size
        corner = self.centre - (0.5 + 0.5j) * self.across
        to_frame = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(frame, to_frame, (size, size), flags=flags, borderMode=border))


def across_for(upward: complex) -> complex:
    """The unit top edge of a square whose up is `upward`."""
    return 1j * upward / abs(upward) if upward else 1
