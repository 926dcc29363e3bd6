"""Motion maps: tiny maps of what changed, which still show a stroke that is too blurred for the hand tracker."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels
from gesturewire.kernels import kernel

MAP_SIZE = 24
THUMBNAIL_SIZE = 2 * MAP_SIZE

NO_MOTION = np.zeros((3, MAP_SIZE, MAP_SIZE), np.float32)

_BACKGROUND_MS = 600.0
_NOISE_FLOOR = 0.02
_HALF_SATURATION = 0.12


class MotionState(NamedTuple):
    previous: Floats
    """The last frame's thumbnail, as logarithms."""
    background: Floats
    """A running average of the thumbnails, for background subtraction, in which a whole arm stands out."""
    change: Floats
    """The last frame's map of change."""


def update_motion(state: MotionState | None, thumbnail: Pixels, elapsed_ms: float) -> tuple[MotionState, Floats]:
    """The new state, and three maps from 0 to 1: the change now, the change a frame ago, and the foreground."""
    current, maps = _logarithms(thumbnail.ravel()), np.zeros(NO_MOTION.shape, np.float32)
    previous, background, maps[1] = state or MotionState(current, current, NO_MOTION[0])
    background = _compare(current, previous, background, math.exp(-elapsed_ms / _BACKGROUND_MS), maps)
    return MotionState(current, background, maps[0]), maps


def make_thumbnail(frame: Pixels) -> Pixels:
    # Area resizing is fast only when it halves, so sample to four times the size first.
    sampled = cv2.resize(frame, (4 * THUMBNAIL_SIZE, 4 * THUMBNAIL_SIZE), interpolation=cv2.INTER_NEAREST)
    halved = cv2.resize(sampled, (2 * THUMBNAIL_SIZE, 2 * THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(halved, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA))


@kernel
def _logarithms(levels: Pixels) -> Floats:
    """The pixels' logarithms, with an offset that follows the exposure, so a dim room looks like a bright one."""
    total, table, logarithms = 0, np.empty(256, np.float32), np.empty(len(levels), np.float32)
    for index in range(len(levels)):
        total += int(levels[index])
    for level in range(256):
        table[level] = math.log(level + 0.3 * total / len(levels) + 4)
    for index in range(len(levels)):
        logarithms[index] = table[levels[index]]
    return logarithms


@kernel
def _compare(current: Floats, previous: Floats, background: Floats, kept: float, maps: Floats) -> Floats:
    """Fill the change and foreground maps, and return the new background, in which the old one has weight `kept`."""
    change, foreground = np.empty(len(current), np.float32), np.empty(len(current), np.float32)
    blend = np.empty(len(current), np.float32)
    for index in range(len(current)):
        change[index], foreground[index] = current[index] - previous[index], current[index] - background[index]
        blend[index] = current[index] - kept * foreground[index]
    _map_difference(change, maps[0].reshape(-1))
    _map_difference(foreground, maps[2].reshape(-1))
    return blend


@kernel
def _map_difference(difference: Floats, cells: Floats) -> None:
    """Turn a difference of thumbnails into a map from 0 to 1, which is written to the zeroed `cells`."""
    picture, side = difference.reshape(THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3), THUMBNAIL_SIZE // 4
    # Each colour's median is subtracted: what most of the picture shares is exposure, white balance or noise.
    sample = np.empty((3, side * side), np.float32)
    for index in range(side * side):
        for colour in range(3):
            sample[colour, index] = picture[index // side * 4 + 1, index % side * 4 + 1, colour]
    red, green, blue = _quantile(sample[0], 1 / 2), _quantile(sample[1], 1 / 2), _quantile(sample[2], 1 / 2)
    for y in range(THUMBNAIL_SIZE):
        for x in range(THUMBNAIL_SIZE):
            size = max(abs(picture[y, x, 0] - red), abs(picture[y, x, 1] - green), abs(picture[y, x, 2] - blue))
            cells[y // 2 * MAP_SIZE + x // 2] += size / 4
    noise = 2 * _quantile(cells, 1 / 3) + _NOISE_FLOOR
    for index in range(len(cells)):
        excess = max(cells[index] - noise, 0.0)
        cells[index] = excess / (excess + _HALF_SATURATION)


@kernel
def _quantile(values: Floats, share: float) -> np.float32:
    """A quantile of values between -8 and 8, found by bisection because numba takes seconds to compile a sort."""
    guess, step = np.float32(0), np.float32(4)
    for _ in range(22):
        below = 0
        for index in range(len(values)):
            below += values[index] < guess
        guess += step if below <= share * len(values) else -step
        step *= np.float32(0.5)
    return guess
