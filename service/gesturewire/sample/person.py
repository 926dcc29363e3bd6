"""Draws a head and shoulders, well enough for the real face detector to find."""

from functools import cache

import cv2
import numpy as np

from gesturewire.arrays import Floats

NOSE = 210 + 135j
"""Where the middle of the face is in the drawing, which has one pixel for each millimetre."""

_WIDTH, _HEIGHT = 420, 640
_SKIN, _SHADE, _HAIR, _SHIRT = (222, 170, 142), (176, 124, 102), (58, 42, 34), (62, 84, 128)
# Ellipses from back to front: the centre as x + iy from the nose, the two radii, and the colour.
_SINGLE = [
    (330j, (200, 215), _SHIRT),
    (480j, (200, 200), _SHIRT),
    (95j, (44, 50), _SHADE),
    (-42j, (82, 82), _HAIR),
    (0j, (72, 92), _SKIN),
    (-82j, (62, 24), _HAIR),
    (20j, (15, 7), _SHADE),
    (8j, (7, 14), (234, 186, 160)),
    (50j, (24, 8), (170, 92, 88)),
    (50j, (24, 1), _HAIR),
]
_PAIRED = [
    (75 - 4j, (8, 20), _SHADE),
    (31 - 20j, (21, 13), _SHADE),
    (31 - 19j, (14, 6), (235, 230, 225)),
    (31 - 19j, (6, 6), _HAIR),
    (33 - 38j, (20, 4), _HAIR),
    (8 + 23j, (4, 2), _HAIR),
]


@cache
def draw_person() -> Floats:
    """Someone who faces the camera, as RGBA from 0 to 255."""
    picture = np.zeros((_HEIGHT, _WIDTH, 4), np.float32)
    mirrored = [(-place.conjugate(), radii, colour) for place, radii, colour in _PAIRED]
    for place, radii, colour in (*_SINGLE, *_PAIRED, *mirrored):
        centre = round((NOSE + place).real), round((NOSE + place).imag)
        cv2.ellipse(picture, centre, radii, 0, 0, 360, (*colour, 255), cv2.FILLED)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 1.6))
