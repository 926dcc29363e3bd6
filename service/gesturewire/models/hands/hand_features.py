"""The features of the lead hand and of the motion maps."""

import math

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.kernels import kernel

_LANDMARKS = 21
_PALM = 0, 5, 9, 13, 17
_TIPS = 4, 8, 12, 16, 20
_KNUCKLES = 5, 5, 9, 13, 17  # The thumb's tip is measured from the index finger's knuckle.
_MOVERS = 0, 4, 8, 9, 12, 20  # The features include the velocities of these landmarks.

# Each span is two landmarks and their usual distance in palm lengths. Some spans are foreshortened in any view, so the
# one that gives the largest scale is used.
_SPANS = (0, 9, 1.0), (0, 5, 1.0), (0, 17, 0.9), (5, 17, 0.66), (5, 6, 0.5), (9, 10, 0.55), (1, 3, 0.8)

# Each source has some 2D vectors ("directed") and some scalars ("plain"): first the pose, then the hand's movement,
# then the motion maps. The constant factors below bring each value to about unit size.
_POSE_DIRECTED, _POSE_PLAIN = _LANDMARKS + 1, 3 + 2 * len(_TIPS)
HAND_DIRECTED, HAND_PLAIN = _POSE_DIRECTED + len(_MOVERS) + 2, _POSE_PLAIN + 3
MAPS_DIRECTED, MAPS_PLAIN = 6, 9


def hand_scale(points: Points) -> float:
    """The palm's length, as it would measure if it faced the camera."""
    return _scale(np.array(points, complex))


@kernel
def _scale(points: Points) -> float:
    scale = 1e-3
    for start, end, ratio in _SPANS:
        scale = max(scale, abs(points[start] - points[end]) / ratio)
    return scale


@kernel
def describe_hand(
    hand: Points, handedness: float, before: Points, bridged: bool, maps: Floats, aspect: float, per_tick: float
) -> tuple[Points, Floats, complex, float]:
    """The vectors and scalars, then the hand's place from the view's middle and the radius that counts as near it."""
    directed, plain = np.zeros(HAND_DIRECTED + MAPS_DIRECTED, np.complex128), np.zeros(HAND_PLAIN + MAPS_PLAIN)
    place, reach = 0j, 0.0
    if len(hand):
        centre = _middle(hand, _PALM)
        place, reach = complex(centre.real / aspect - 0.5, centre.imag - 0.5), 1.5 * _scale(hand) + 0.05
        _describe_pose(hand, centre, place, handedness, directed, plain)
        if len(before):
            _describe_movement(hand, before, bridged, per_tick, directed[_POSE_DIRECTED:], plain[_POSE_PLAIN:])
    _describe_motion(maps, place, reach, aspect, directed[HAND_DIRECTED:], plain[HAND_PLAIN:])
    return directed, plain, place, reach


@kernel
def _describe_pose(
    hand: Points, centre: complex, place: complex, handedness: float, directed: Points, plain: Floats
) -> None:
    scale = _scale(hand)
    for index, point in enumerate(hand):
        directed[index] = (point - centre) / scale
    directed[_LANDMARKS] = 2 * place
    signed_area = ((hand[17] - hand[0]).conjugate() * (hand[5] - hand[0])).imag / scale**2
    seen, size, faces_camera = 1.0, math.log(5 * scale), 2 * signed_area * handedness
    plain[0], plain[1], plain[2] = seen, size, faces_camera
    for finger, tip in enumerate(_TIPS):
        plain[3 + finger] = abs(hand[tip] - hand[0]) / scale - 1
        plain[3 + len(_TIPS) + finger] = 2 * abs(hand[tip] - hand[_KNUCKLES[finger]]) / scale - 1


@kernel
def _describe_movement(
    hand: Points, before: Points, bridged: bool, per_tick: float, directed: Points, plain: Floats
) -> None:
    scale, last_scale, step = _scale(hand), _scale(before), 0j
    for index, mover in enumerate(_MOVERS):
        moved = (hand[mover] - before[mover]) * per_tick
        directed[index] = _compress(8 * moved / (scale + last_scale))
        step += moved / len(_MOVERS)
    directed[len(_MOVERS)], directed[len(_MOVERS) + 1] = _compress(12 * step), 0.4 * _compress(30 * step / scale)
    known, approach = 1.0, math.tanh(4 * math.log(scale / last_scale))
    plain[0], plain[1], plain[2] = known, approach, bridged


@kernel
def _describe_motion(maps: Floats, hand: complex, reach: float, aspect: float, directed: Points, plain: Floats) -> None:
    """Write the motion maps' features: the change's place, shape, drift and share within `reach` of the hand."""
    now, earlier, foreground = _blob(maps[0]), _blob(maps[1]), _blob(maps[2])
    for index, (mass, _, _, spread) in enumerate((now, earlier, foreground)):
        plain[2 * index], plain[2 * index + 1] = math.log1p(3 * mass) / 3, 4 * spread
    (mass, centre, slant, _), near, peak = now, 0.0, 0.0
    for row in range(maps.shape[1]):
        for column in range(maps.shape[2]):
            change, away = maps[0, row, column], _cell_centre(row, column, maps.shape[1]) - hand
            near += change**2 * ((away.real * aspect) ** 2 + away.imag**2 < reach**2)
            peak = max(peak, change)
    both_moved = min(mass, earlier[0])
    drift = (centre - earlier[1]) * both_moved / (both_moved + 0.2)
    offset = (centre - hand) * mass / (mass + 0.2) if reach else 0j
    for index, vector in enumerate((3 * centre, 3 * foreground[1], 10 * drift, 3 * offset, slant, foreground[2])):
        directed[index] = vector
    plain[6], plain[7], plain[8] = near / (mass + 0.05), peak, 1


@kernel
def _blob(change: Floats) -> tuple[float, complex, complex, float]:
    """A map's image moments: its mass, centroid, slant (orientation and elongation) and spread."""
    mass = x = y = xx = yy = xy = 0.0
    for row in range(len(change)):
        for column in range(len(change)):
            weight, cell = change[row, column] ** 2, _cell_centre(row, column, len(change))
            mass, x, y = mass + weight, x + weight * cell.real, y + weight * cell.imag
            xx, yy, xy = xx + weight * cell.real**2, yy + weight * cell.imag**2, xy + weight * cell.real * cell.imag
    total = mass + 0.02
    x, y = x / total, y / total
    xx, yy, xy = xx / total - x * x, yy / total - y * y, xy / total - x * y
    return mass, complex(x, y), complex(40 * xy, 4 * (math.sqrt(abs(xx)) - math.sqrt(abs(yy)))), math.sqrt(abs(xx + yy))


@kernel
def _cell_centre(row: int, column: int, size: int) -> complex:
    """A cell's offset from the middle of the frame, in fractions of the frame's width and height."""
    return complex((column + 0.5) / size - 0.5, (row + 0.5) / size - 0.5)


@kernel
def _middle(hand: Points, landmarks: tuple[int, ...]) -> complex:
    total = 0j
    for landmark in landmarks:
        total += hand[landmark]
    return total / len(landmarks)


@kernel
def _compress(vector: complex) -> complex:
    """Compress a vector's length with asinh, and keep its direction."""
    length = abs(vector) + 1e-6
    return vector * math.asinh(length) / length
