"""Draws an open right hand and its forearm, well enough for the real hand tracker to find."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from gesturewire.arrays import Floats

WRIST = 130 + 210j
"""Where the wrist is in the drawing, which has one pixel for each millimetre."""

_WIDTH, _HEIGHT = 280, 640
# Each finger's joints from the wrist, as x + iy with y down, and its radius at the knuckle.
_FINGERS = [
    ([22 - 18j, 46 - 42j, 67 - 66j, 83 - 88j], 14.0),
    ([28 - 88j, 36 - 128j, 40 - 152j, 43 - 171j], 10.5),
    ([6 - 94j, 7 - 138j, 8 - 165j, 8 - 186j], 10.5),
    ([-15 - 89j, -20 - 130j, -23 - 155j, -25 - 175j], 10.0),
    ([-33 - 77j, -45 - 108j, -52 - 126j, -57 - 143j], 9.0),
]
_PALM_LINES = [[36 - 66j, 16 - 58j, 3 - 38j, 1 - 10j], [36 - 68j, 5 - 60j, -26 - 44j], [16 - 82j, -8 - 69j, -39 - 62j]]
_SKIN, _SLEEVE, _LIGHT = (226, 172, 146), (62, 84, 128), (-0.35, -0.45, 0.82)


@cache
def draw_hand() -> Floats:
    """The hand with its palm to the camera, as RGBA from 0 to 255."""
    places = np.arange(_WIDTH) + 1j * np.arange(_HEIGHT)[:, None] - WRIST

    def limb(start: complex, end: complex, start_radius: float, end_radius: float) -> Floats:
        """How far a tapering cylinder with round ends stands out of the picture, at each pixel."""
        along = ((places - start) / (end - start)).real.clip(0, 1)
        radius = start_radius + along * (end_radius - start_radius)
        return np.asarray(np.sqrt(np.maximum(radius**2 - np.abs(places - start - along * (end - start)) ** 2, 0)))

    parts = [
        0.6 * limb(0, 400j, 27, 42),
        0.9 * limb(14 - 18j, 28 - 38j, 21, 19),
        0.9 * limb(-16 - 16j, -26 - 62j, 18, 15),
    ]
    creases = np.zeros(places.shape, np.float32)
    for joints, radius in _FINGERS:
        parts.append(0.85 * limb(joints[0].real / 3 - 10j, joints[0], 20, radius + 3))
        for number, (start, end) in enumerate(pairwise(joints)):
            parts.append(limb(start, end, radius * (1 - 0.08 * number), radius * (0.92 - 0.08 * number)))
            middle = start + 0.4 * (end - start) * (number == 0)
            across = 0.7j * radius * (end - start) / abs(end - start)
            _draw_line(creases, [middle - across, middle + across])
    for line in _PALM_LINES:
        _draw_line(creases, line)

    relief = np.max(parts, axis=0)
    down, right = np.gradient(cv2.GaussianBlur(relief, (0, 0), 2))
    lit = (_LIGHT[2] - right * _LIGHT[0] - down * _LIGHT[1]) / np.sqrt(1 + right**2 + down**2)
    shade = (0.5 + 0.55 * lit.clip(0, 1)) * (1 - 0.3 * cv2.GaussianBlur(creases, (0, 0), 1))
    # Skin is redder in shadow, since red light passes through it.
    colour = np.where(places.imag[..., None] > 90, _SLEEVE, _SKIN) * shade[..., None] ** np.array([0.8, 1.1, 1.15])
    opacity = cv2.GaussianBlur(255.0 * (relief > 0), (0, 0), 0.8)
    return np.dstack([colour, opacity]).astype(np.float32)


def _draw_line(picture: Floats, points: list[complex]) -> None:
    pixels = np.array([[round((WRIST + point).real), round((WRIST + point).imag)] for point in points])
    cv2.polylines(picture, [pixels], isClosed=False, color=1.0)
