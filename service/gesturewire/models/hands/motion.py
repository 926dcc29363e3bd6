"""The motion stream: a tiny map of what changed, which still sees a stroke too blurred for the tracker."""

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels

MAP_SIZE = 24
THUMBNAIL_SIZE = 2 * MAP_SIZE

_CENTRES = (np.arange(MAP_SIZE) + 0.5) / MAP_SIZE
CELLS = _CENTRES[None, :] + 1j * _CENTRES[:, None]
"""The centre of each cell of a map, as fractions of the frame."""

NO_MOTION = np.zeros((3, MAP_SIZE, MAP_SIZE), np.float32)

_BACKGROUND_MS = 600.0
_NOISE_FLOOR = 0.02
_HALF_SATURATION = 0.12


class MotionSensor:
    """Compares each frame with the last one, and with a running average in which an arm stands out whole."""

    def __init__(self) -> None:
        self._previous: Floats | None = None
        self._background = np.zeros((THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3), np.float32)
        self._change: Floats = np.zeros((MAP_SIZE, MAP_SIZE), np.float32)

    def update(self, thumbnail: Pixels, elapsed_ms: float) -> Floats:
        """Return three maps in 0..1: the change now, the change a frame ago, and what differs from the background."""
        # Logarithms, with an offset that follows the exposure, make a dim room look like a bright one.
        offset = 0.3 * sum(cv2.mean(thumbnail)) / 3 + 4
        current = np.log(thumbnail + np.float32(offset))
        if self._previous is None:
            self._previous, self._background = current, current
        earlier, self._change = self._change, _difference_map(current - self._previous)
        against_background = current - self._background
        self._background = self._background + np.float32(1 - np.exp(-elapsed_ms / _BACKGROUND_MS)) * against_background
        self._previous = current
        return np.stack([self._change, earlier, _difference_map(against_background)])


def make_thumbnail(frame: Pixels) -> Pixels:
    # Area resizing is fast only for whole ratios, so sample to one first.
    sampled = cv2.resize(frame, (4 * THUMBNAIL_SIZE, 4 * THUMBNAIL_SIZE), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(sampled, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA))


def _difference_map(difference: Floats) -> Floats:
    # What most of the picture shares is exposure, white balance or noise, not movement.
    sample = np.sort(difference[1::4, 1::4].reshape(-1, 3), axis=0)
    middle = len(sample) // 2
    red, green, blue = cv2.split(cv2.absdiff(difference, (*sample[middle].tolist(), 0.0)))  # type: ignore[call-overload]
    size = cv2.resize(cv2.max(cv2.max(red, green), blue), (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA)
    quiet = np.sort(size, axis=None)[size.size // 3]
    excess = np.maximum(size - (2 * quiet + _NOISE_FLOOR), 0)
    return np.asarray(excess / (excess + _HALF_SATURATION))
