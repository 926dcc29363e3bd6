"""Rotated square regions of a frame, and their crops, which are the input of the hand tracker's networks."""

from dataclasses import dataclass

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels, Points

# The networks miss hands in dim crops, so a crop is brightened until its highlights reach this level.
_WELL_LIT, _MAX_GAIN = 210, 5.0
# The highlights are the brightest thirtieth of a sample of every eighth row and column.
_LIGHT_METER_STEP, _HIGHLIGHT_SHARE = 8, 30


@dataclass(frozen=True, slots=True)
class Region:
    """A square in a frame, at any rotation, in whole pixels."""

    centre: complex
    across: complex
    """The square's top edge, from its left end to its right, in pixels."""

    def __post_init__(self) -> None:
        # Each crop depends on the last one's landmarks. Whole pixels stop the rounding differences between
        # backends and batch sizes from growing through that feedback loop.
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


Crop = tuple[Pixels, Region]
"""A frame, and the region of it that a network is shown."""


def brightened(crop: Pixels) -> Pixels:
    # For bytes, "stable" selects a radix sort.
    sample = np.sort(crop[::_LIGHT_METER_STEP, ::_LIGHT_METER_STEP], axis=None, kind="stable")
    gain = min(_WELL_LIT / (int(sample[-len(sample) // _HIGHLIGHT_SHARE]) + 1), _MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(crop, alpha=gain)) if gain > 1 else crop


def across_for(upward: complex) -> complex:
    """The direction of a square's top edge, as a unit vector, given the direction that is up in the square."""
    return 1j * upward / abs(upward) if upward else 1


def _rounded(point: complex) -> complex:
    return complex(round(point.real), round(point.imag))
