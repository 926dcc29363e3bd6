"""The numba kernels that compute the head's features. Each writes its own by name into a row of `features.TABLE`.

A row starts as zeros, which the head reads as nothing to tell. The constant factors bring each value to about unit
size. Places are in the view's heights, and steps are for one tick.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gesturewire.arrays import Floats, Points
from gesturewire.kernels import kernel

Row = Any
"""A numpy record with a field for each feature."""
Rows = NDArray[np.void]
"""An array of one such record, which numba takes from Python many times sooner than the record itself."""

_WRIST, _INDEX_KNUCKLE, MIDDLE_KNUCKLE, _LITTLE_KNUCKLE = 0, 5, 9, 17
_PALM = 0, 5, 9, 13, 17
_TIPS = 4, 8, 12, 16, 20
_KNUCKLES = 5, 5, 9, 13, 17  # The thumb's tip is measured from the index finger's knuckle.
_MOVERS = 0, 4, 8, 9, 12, 20  # The features include the velocities of these landmarks.

# Each span is two landmarks and their usual distance in palm lengths. Some spans are foreshortened from any angle, so
# the one that gives the largest scale is used.
_SPANS = (0, 9, 1.0), (0, 5, 1.0), (0, 17, 0.9), (5, 17, 0.66), (5, 6, 0.5), (9, 10, 0.55), (1, 3, 0.8)


def hand_scale(points: Points) -> float:
    """The palm's length, as it would measure if it faced the camera."""
    return _scale(np.array(points, complex))


@kernel
def describe_hand(
    out: Rows, hand: Points, handedness: float, before: Points, bridged: bool, aspect: float, per_tick: float
) -> tuple[complex, float]:
    """Returns the hand's place from the view's middle, and the radius that counts as near it. Without a hand, zeros."""
    row = out[0]
    if not len(hand):
        return 0j, 0.0
    scale, centre = _scale(hand), 0j
    for landmark in _PALM:
        centre += hand[landmark]
    centre /= len(_PALM)
    place = complex(centre.real / aspect - 0.5, centre.imag - 0.5)
    signed_area = ((hand[_LITTLE_KNUCKLE] - hand[_WRIST]).conjugate() * (hand[_INDEX_KNUCKLE] - hand[_WRIST])).imag
    for index, point in enumerate(hand):
        row["landmarks"][index] = (point - centre) / scale
    row["hand_place"] = 2 * place
    row["hand_seen"] = 1
    row["hand_size"] = math.log(5 * scale)
    row["palm_faces_camera"] = 2 * signed_area / scale**2 * handedness
    for finger, tip in enumerate(_TIPS):
        row["tips_from_wrist"][finger] = abs(hand[tip] - hand[_WRIST]) / scale - 1
        row["tips_from_knuckles"][finger] = 2 * abs(hand[tip] - hand[_KNUCKLES[finger]]) / scale - 1
    if len(before):
        _describe_movement(row, hand, before, bridged, per_tick)
    return place, 1.5 * scale + 0.05


@kernel
def _describe_movement(row: Row, hand: Points, before: Points, bridged: bool, per_tick: float) -> None:
    scale, last_scale, step = _scale(hand), _scale(before), 0j
    for index, mover in enumerate(_MOVERS):
        moved = (hand[mover] - before[mover]) * per_tick
        row["landmark_steps"][index] = _compress(8 * moved / (scale + last_scale))
        step += moved / len(_MOVERS)
    row["step_in_view"] = _compress(12 * step)
    row["step_in_palms"] = 0.4 * _compress(30 * step / scale)
    row["step_known"] = 1
    row["approach"] = math.tanh(4 * math.log(scale / last_scale))
    row["step_bridges_gap"] = bridged


@kernel
def describe_maps(out: Rows, maps: Floats, hand: complex, reach: float, aspect: float) -> None:
    """The change's place, shape and drift, and its share within `reach` of the hand."""
    row = out[0]
    now, earlier, foreground = _blob(maps[0]), _blob(maps[1]), _blob(maps[2])
    for index, (mass, _, _, spread) in enumerate((now, earlier, foreground)):
        row["masses_and_spreads"][2 * index] = math.log1p(3 * mass) / 3
        row["masses_and_spreads"][2 * index + 1] = 4 * spread
    mass, centre, slant, _ = now
    earlier_mass, earlier_centre, _, _ = earlier
    _, foreground_centre, foreground_slant, _ = foreground
    near, peak = 0.0, 0.0
    for y in range(maps.shape[1]):
        for x in range(maps.shape[2]):
            change, away = maps[0, y, x], _cell_centre(y, x, maps.shape[1]) - hand
            near += change**2 * ((away.real * aspect) ** 2 + away.imag**2 < reach**2)
            peak = max(peak, change)
    both_moved = min(mass, earlier_mass)
    row["change_centre"] = 3 * centre
    row["foreground_centre"] = 3 * foreground_centre
    row["change_drift"] = 10 * (centre - earlier_centre) * both_moved / (both_moved + 0.2)
    row["change_from_hand"] = 3 * (centre - hand) * mass / (mass + 0.2) if reach else 0j
    row["change_slant"] = slant
    row["foreground_slant"] = foreground_slant
    row["change_near_hand"] = near / (mass + 0.05)
    row["change_peak"] = peak
    row["maps_known"] = 1


@kernel
def describe_body(
    out: Rows, hand: Points, step: complex, face: complex, width: float, turn: float, roll: float, aspect: float
) -> None:
    """The hand against the face, in face widths, and where the head points. They tell a command from talk."""
    row = out[0]
    if not width:
        return
    row["head_roll"] = 2 * complex(-math.sin(roll), math.cos(roll) - 1)
    row["face_place"] = 2 * complex(face.real / aspect - 0.5, face.imag - 0.5)
    row["face_seen"] = 1
    row["face_size"] = math.log(width / 0.3)
    row["head_turn"] = 5 * min(turn, 0.5)
    if len(hand):
        offset = (hand[MIDDLE_KNUCKLE] - face) / width
        row["hand_from_face"] = _capped(offset, 5.0) / 1.5
        row["hand_size_by_face"] = 2 * math.log(_scale(hand) / width / 0.7)
        row["hand_lowness"] = _lowness(offset)
        row["hand_aside"] = min(abs(offset.real), 4) / 2
        row["hand_at_face"] = math.exp(-(abs(offset) ** 2))
        row["speed_by_face"] = math.asinh(4 * abs(step) / width)
        row["hand_and_face_seen"] = 1


@kernel
def describe_other_hand(
    out: Rows, other: Points, step: complex, lead: Points, lead_step: complex, face: complex, width: float
) -> None:
    """Where the second hand is, and whether it moves with the lead hand."""
    row = out[0]
    if not len(other):
        return
    scale, openness = _scale(other), 0.0
    speed = abs(step) / scale
    for tip in _TIPS[1:]:
        openness += (abs(other[tip] - other[_WRIST]) / scale - 1.3) / 2
    row["other_step"] = step / scale * math.asinh(6 * speed) / (speed + 1e-6)
    row["other_seen"] = 1
    row["other_speed"] = math.asinh(6 * speed)
    row["other_openness"] = openness
    if width:
        offset = (other[MIDDLE_KNUCKLE] - face) / width
        row["other_from_face"] = _capped(offset, 5.0) / 1.5
        row["other_lowness"] = _lowness(offset)
    if len(lead):
        gap = (other[MIDDLE_KNUCKLE] - lead[MIDDLE_KNUCKLE]) / scale
        sizes = abs(step) ** 2 + abs(lead_step) ** 2 + (0.05 * scale) ** 2
        row["other_from_lead"] = _capped(gap, 8.0) / 3
        row["hands_together"] = 2 * math.exp(-abs(gap) / 2)
        row["steps_agree_across"] = 3 * step.real * lead_step.real / sizes
        row["steps_agree_down"] = 3 * step.imag * lead_step.imag / sizes


@kernel
def describe_flow(
    out: Rows, flow: Points, hand: complex, reach: float, aspect: float, shift: complex, noise: float, per_tick: float
) -> None:
    """Summaries of the optical flow, and of the camera's faults, which tell a gesture from a fault of the picture."""
    row = out[0]
    sums, weights = np.zeros(4, np.complex128), np.zeros(4)
    speeds, middle, moment, top = 0.0, 0.0, 0.0, -1
    for y in range(len(flow)):
        for x in range(len(flow)):
            if not flow[y, x]:
                continue
            top = y if top < 0 else top
            step = complex(flow[y, x].real * aspect, flow[y, x].imag) * per_tick
            cell = _cell_centre(y, x, len(flow))
            near = 1.0 * (((cell.real - hand.real) * aspect) ** 2 + (cell.imag - hand.imag) ** 2 < reach**2)
            for index, weight in enumerate((1.0, 0.6 ** (y - top), near, 1 - near)):
                sums[index] += weight * step
                weights[index] += weight
            speeds += abs(step)
            middle += cell.real
            moment += cell.real * step.real
    for index in range(len(sums)):
        row["mean_flows"][index] = _compress(30 * sums[index] / (weights[index] + 1.5))
    total, count = sums[0], weights[0]
    row["total_flow"] = _compress(2 * total)
    row["camera_shift"] = _compress(80 * complex(shift.real * aspect, shift.imag) * per_tick)
    row["flow_speed"] = math.asinh(2 * speeds)
    row["flow_coherence"] = abs(total) / (speeds + 0.05)
    row["flow_divergence"] = math.asinh(15 * (moment - middle * total.real / (count + 1e-6)))
    row["camera_moved"] = shift != 0
    row["picture_noise"] = math.log1p(60 * noise)


@kernel
def _scale(points: Points) -> float:
    scale = 1e-3
    for start, end, ratio in _SPANS:
        scale = max(scale, abs(points[start] - points[end]) / ratio)
    return scale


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
    """A cell's offset from the middle of the view, in fractions of the view's width and height."""
    return complex((column + 0.5) / size - 0.5, (row + 0.5) / size - 0.5)


@kernel
def _lowness(from_face: complex) -> float:
    """From -1, for a hand at the face or above it, to 1 for one well below the chest."""
    return math.tanh(2 * (from_face.imag - 1.3))


@kernel
def _capped(vector: complex, length: float) -> complex:
    return vector / max(abs(vector) / length, 1)


@kernel
def _compress(vector: complex) -> complex:
    """Compress a vector's length with asinh, and keep its direction."""
    length = abs(vector) + 1e-6
    return vector * math.asinh(length) / length
