"""Cuts a person's picture out of a frame, at the size that the hand tracker works at."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gesturewire.arrays import Pixels
from gesturewire.perception.motion import ViewMotion
from gesturewire.perception.observation import Box

_WORKING_SIDE = 640
_GREY = 128


def reduce_picture(pixels: Pixels) -> Pixels:
    """The picture reduced by a whole factor, to no less than 640 pixels on its longer side."""
    height, width = pixels.shape[:2]
    if (factor := max(height, width) // _WORKING_SIDE) < 2:
        return pixels
    size = max(width // factor, 1), max(height // factor, 1)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def cut_out(pixels: Pixels, box: Box) -> Pixels:
    return pixels[_slices(box, len(pixels), len(pixels), pixels.shape[:2])]


def blank_picture(picture: Pixels, boxes: Sequence[Box]) -> Pixels:
    """A copy of a whole frame, with nothing to see in these boxes."""
    picture = picture.copy()
    for box in boxes:
        cut_out(picture, box)[:] = _GREY
    return picture


def blank_motion(motion: ViewMotion, boxes: Sequence[Box], aspect: float) -> ViewMotion:
    """A copy of a whole frame's motion, with none in these boxes."""
    motion = motion._replace(maps=motion.maps.copy(), flow=motion.flow.copy())
    for box in boxes:
        for grid in (motion.maps, motion.flow):
            cells = grid.shape[-1]
            grid[..., *_slices(box, cells / aspect, cells, (cells, cells))] = 0
    return motion


def _slices(box: Box, x_scale: float, y_scale: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns that the box covers, which are at least one of each."""
    top, left = min(int(box.top * y_scale), shape[0] - 1), min(int(box.left * x_scale), shape[1] - 1)
    bottom, right = math.ceil(box.bottom * y_scale), math.ceil(box.right * x_scale)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
