"""The features that put a hand in context: the body, the person's other hand, optical flow and the camera.

They tell a command from talk, and a gesture from a fault of the picture.
"""

import math

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.kernels import kernel

# Each source has some 2D vectors and some scalars, in this order.
BODY_DIRECTED, OTHER_DIRECTED, FLOW_DIRECTED = 3, 3, 6
BODY_PLAIN, OTHER_PLAIN, FLOW_PLAIN = 9, 7, 5

_TIPS = 8, 12, 16, 20


@kernel
def describe_body(
    hand: Points, scale: float, step: complex, face: complex, width: float, turn: float, roll: float, at: complex
) -> tuple[Points, Floats]:
    """The hand against the face, in face widths, and where the head points. `at` is the face's place in the view."""
    directed, plain = np.zeros(BODY_DIRECTED, np.complex128), np.zeros(BODY_PLAIN)
    if not width:
        return directed, plain
    down = complex(-math.sin(roll), math.cos(roll))
    directed[0], directed[1] = 2 * (down - 1j), 2 * at
    plain[0], plain[1], plain[2] = 1, math.log(width / 0.3), 5 * min(turn, 0.5)
    if len(hand):
        offset = (hand[9] - face) / width
        directed[2] = offset / max(abs(offset) / 5, 1) / 1.5
        plain[3], plain[4] = 2 * math.log(scale / width / 0.7), math.tanh(2 * (offset.imag - 1.3))
        plain[5], plain[6] = min(abs(offset.real), 4) / 2, math.exp(-(abs(offset) ** 2))
        plain[7], plain[8] = math.asinh(4 * abs(step) / width), 1
    return directed, plain


@kernel
def describe_other_hand(
    other: Points, scale: float, step: complex, lead: Points, lead_step: complex, face: complex, width: float
) -> tuple[Points, Floats]:
    """Where the second hand is, and whether it moves with the lead hand. Steps are for one tick."""
    directed, plain = np.zeros(OTHER_DIRECTED, np.complex128), np.zeros(OTHER_PLAIN)
    if not len(other):
        return directed, plain
    speed = abs(step) / scale
    directed[0] = step / scale * math.asinh(6 * speed) / (speed + 1e-6)
    plain[0], plain[1] = 1, math.asinh(6 * speed)
    for tip in _TIPS:
        plain[2] += (abs(other[tip] - other[0]) / scale - 1.3) / 2
    if width:
        offset = (other[9] - face) / width
        directed[1], plain[3] = offset / max(abs(offset) / 5, 1) / 1.5, math.tanh(2 * (offset.imag - 1.3))
    if len(lead):
        gap, sizes = (other[9] - lead[9]) / scale, abs(step) ** 2 + abs(lead_step) ** 2 + (0.05 * scale) ** 2
        directed[2], plain[4] = gap / max(abs(gap) / 8, 1) / 3, 2 * math.exp(-abs(gap) / 2)
        plain[5], plain[6] = 3 * step.real * lead_step.real / sizes, 3 * step.imag * lead_step.imag / sizes
    return directed, plain


@kernel
def describe_flow(
    flow: Points, hand: complex, reach: float, aspect: float, shift: complex, noise: float, per_tick: float
) -> tuple[Points, Floats]:
    """The mean optical flow: of everything, of the highest moving parts, near the hand and away from it."""
    size = len(flow)
    sums, weights = np.zeros(4, np.complex128), np.zeros(4)
    speeds, middle, moment, top = 0.0, 0.0, 0.0, -1
    for row in range(size):
        for column in range(size):
            if not flow[row, column]:
                continue
            top = row if top < 0 else top
            step = complex(flow[row, column].real * aspect, flow[row, column].imag) * per_tick
            x, y = (column + 0.5) / size - 0.5, (row + 0.5) / size - 0.5
            near = 1.0 * (((x - hand.real) * aspect) ** 2 + (y - hand.imag) ** 2 < reach**2)
            for index, weight in enumerate((1.0, 0.6 ** (row - top), near, 1 - near)):
                sums[index], weights[index] = sums[index] + weight * step, weights[index] + weight
            speeds, middle, moment = speeds + abs(step), middle + x, moment + x * step.real
    directed, plain = np.zeros(FLOW_DIRECTED, np.complex128), np.zeros(FLOW_PLAIN)
    for index in range(4):
        directed[index] = _compress(30 * sums[index] / (weights[index] + 1.5))
    directed[4] = _compress(2 * sums[0])
    directed[5] = _compress(80 * complex(shift.real * aspect, shift.imag) * per_tick)
    # Two hands that part or meet have no mean flow, and show as divergence.
    divergence = moment - middle * sums[0].real / (weights[0] + 1e-6)
    plain[0], plain[1], plain[2] = math.asinh(2 * speeds), abs(sums[0]) / (speeds + 0.05), math.asinh(15 * divergence)
    plain[3], plain[4] = 1.0 * (shift != 0), math.log1p(60 * noise)
    return directed, plain


@kernel
def _compress(vector: complex) -> complex:
    """This repeats the one in `hand_features`, because a cached kernel must use nothing from another file."""
    length = abs(vector) + 1e-6
    return vector * math.asinh(length) / length
