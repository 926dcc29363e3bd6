"""Turned squares of a frame: what the hand tracker's networks are shown."""

from dataclasses import dataclass

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels, Points

# The networks miss hands in dim pictures that they find once the exposure is put right.
WELL_LIT, MAX_GAIN = 210, 5.0
LIGHT_METER_STEP, HIGHLIGHT_SHARE = 8, 30


@dataclass(frozen=True, slots=True)
class Region:
    centre: complex
    across: complex
    """The square's top edge, from its left end to its right, in pixels."""

    def __post_init__(self) -> None:
        # Each crop follows from the last one's landmarks. Whole pixels stop the rounding differences between
        # runtimes and batch sizes from growing through that loop.
        object.__setattr__(self, "centre", _rounded(self.centre))
        object.__setattr__(self, "across", _rounded(self.across))

    @property
    def side(self) -> float:
        return abs(self.across)

    def shifted(self, step: complex) -> "Region":
        return Region(self.centre + step, self.across)

    def to_frame(self, points: Points, size: int) -> Points:
        """Map points in a crop `size` pixels wide back to the frame."""
        return self.centre + (points / size - (0.5 + 0.5j)) * self.across

    def matrix(self, size: int) -> Floats:
        """`to_frame` as an affine matrix."""
        step, corner = self.across / size, self.centre - (0.5 + 0.5j) * self.across
        return np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])

    def crop(self, frame: Pixels, size: int, extend_edges: bool, sampling: int = cv2.INTER_LINEAR) -> Pixels:
        border, flags = cv2.BORDER_REPLICATE if extend_edges else cv2.BORDER_CONSTANT, sampling | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(frame, self.matrix(size), (size, size), flags=flags, borderMode=border))


View = tuple[Pixels, Region]


def brightened(crop: Pixels) -> Pixels:
    sample = np.sort(crop[::LIGHT_METER_STEP, ::LIGHT_METER_STEP], axis=None, kind="stable")  # a radix sort
    gain = min(WELL_LIT / (int(sample[-len(sample) // HIGHLIGHT_SHARE]) + 1), MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(crop, alpha=gain)) if gain > 1 else crop


def across_for(upward: complex) -> complex:
    """The unit top edge of a square whose up is `upward`."""
    return 1j * upward / abs(upward) if upward else 1


def _rounded(point: complex) -> complex:
    return complex(round(point.real), round(point.imag))
