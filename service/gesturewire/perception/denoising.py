"""Smooths a grainy picture. The hand networks find hardly any hands in the noise of a dark room or of night vision."""

from functools import lru_cache

import cv2
import numpy as np

from gesturewire.arrays import Integers, Pixels
from gesturewire.kernels import kernel

_SAMPLES = 24
_GRAINY = 0.015  # Above this ratio of noise to brightness, smoothing finds more hands than it hides.
_MID_GREY, _MAX_GAIN = 110, 6


def denoised(picture: Pixels) -> Pixels:
    """The picture itself, or a blurred and brightened copy if it is grainy."""
    if min(picture.shape[:2]) < _SAMPLES:
        return picture
    noise, brightness = _measure(picture[*_patch_grid(*picture.shape[:2]), 1])
    if (ratio := noise / brightness) < _GRAINY:
        return picture
    # Brightening comes first, since a dark picture has too few levels to hold the blur's fractions.
    brightened = cv2.convertScaleAbs(picture, alpha=min(max(_MID_GREY / brightness, 1), _MAX_GAIN))
    return np.asarray(cv2.GaussianBlur(brightened, (0, 0), min(0.6 + 6 * ratio, 1.2)))


@lru_cache(maxsize=256)
def _patch_grid(height: int, width: int) -> tuple[Integers, Integers]:
    rows, columns = (np.linspace(1, side - 2, _SAMPLES).astype(int)[:, None] + (-1, 0, 1) for side in (height, width))
    return rows.reshape(-1, 1), columns.ravel()


@kernel
def _measure(patches: Pixels) -> tuple[float, float]:
    """The noise's standard deviation and the mean level, in a grid of 3 by 3 patches.

    This is Immerkaer's estimate, with the median in place of the mean so that edges do not count.
    """
    counts, total, count = np.zeros(256, np.int64), 0.0, 0
    for y in range(1, len(patches), 3):
        for x in range(1, len(patches), 3):
            response = 0
            for row in (-1, 0, 1):
                curve = int(patches[y + row, x - 1]) - 2 * int(patches[y + row, x]) + int(patches[y + row, x + 1])
                response += curve if row else -2 * curve
            if response or patches[y, x]:  # Black bars are no part of the picture.
                counts[min(abs(response), 255)] += 1
                total, count = total + patches[y, x], count + 1
    median, below = 0, counts[0]
    while 2 * below < count:
        median += 1
        below += counts[median]
    return median / 4.05, total / max(count, 1) + 1
