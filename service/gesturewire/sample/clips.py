"""Moves the drawn hand across a drawn wall, as the frames of a 640x480 camera."""

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels
from gesturewire.sample.drawing import WRIST, draw_hand
from gesturewire.sample.person import NOSE, draw_person

FPS = 30

Waypoints = Sequence[tuple[float, complex]]
"""Times in seconds, each with the wrist's place in pixels, as x + iy. The hand eases from each to the next."""

SIZE = 640, 480
_ELBOW = 320 + 900j  # The forearm points away from here, so the hand tilts as it moves.
_SCALE, _PERSON_SCALE = 0.95, 0.75
_START, _END, _LOWERED = 225 + 335j, 820 + 400j, 385j
LOWERED_HAND = _START + _LOWERED

# The camera faces the performer, so their left is the picture's right.
_SWIPE_LEFT: Waypoints = [
    (0, LOWERED_HAND),
    (0.6, LOWERED_HAND),
    (0.95, _START),
    (1.2, _START),
    (1.9, _END),
    (3, _END),
]
GESTURES: dict[str, Waypoints] = {
    "swipe_left": _SWIPE_LEFT,
    "swipe_right": [(seconds, complex(SIZE[0] - place.real, place.imag)) for seconds, place in _SWIPE_LEFT],
    "stop": [*_SWIPE_LEFT[:3], (3, _START)],
}


def film(path: Waypoints) -> Iterator[Pixels]:
    """RGB frames at `FPS`, from the path's first time to its last."""
    return map(paint, wrist_places(path))


def wrist_places(path: Waypoints) -> Iterator[complex]:
    seconds, places = (np.array(column) for column in zip(*path, strict=True))
    for frame in range(round(seconds[-1] * FPS) + 1):
        whole, part = divmod(np.interp(frame / FPS, seconds, np.arange(len(path))), 1)
        yield complex(np.interp(whole + part**2 * (3 - 2 * part), np.arange(len(path)), places))


def paint(wrist: complex, nose: complex | None = None) -> Pixels:
    """One frame. Given a place for their nose, the hand's owner is behind it."""
    turn = _SCALE * np.exp(1j * np.arctan2((wrist - _ELBOW).real, _ELBOW.imag - min(wrist.imag, 400)))
    behind = _wall() if nose is None else _over(_wall(), draw_person(), _PERSON_SCALE, nose - _PERSON_SCALE * NOSE)
    return np.asarray(cv2.convertScaleAbs(_over(behind, draw_hand(), turn, wrist - turn * WRIST)))


def _over(picture: Floats, drawing: Floats, turn: complex, corner: complex) -> Floats:
    matrix = np.array([[turn.real, -turn.imag, corner.real], [turn.imag, turn.real, corner.imag]])
    placed = cv2.warpAffine(drawing, matrix, SIZE)
    opacity = placed[..., 3] / 255
    return np.asarray(cv2.blendLinear(cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), picture, opacity, 1 - opacity))


@cache
def _wall() -> Floats:
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    wall = ((1 - np.hypot(x - 200, y - 60) / 1600)[..., None] * np.array([150, 176, 182])).astype(np.float32)
    cv2.rectangle(wall, (500, 40), (600, 130), (70, 60, 52), thickness=6)
    cv2.rectangle(wall, (30, 150), (130, 160), (110, 84, 60), thickness=cv2.FILLED)
    return np.asarray(wall)
