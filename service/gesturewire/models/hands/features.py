"""Turns one frame's hand and motion maps into the numbers that the head reads. Serving and the simulator share it."""

import math

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.models.hands.motion import CELLS, NO_MOTION

FPS = 15
FRAME_MS = 1000 / FPS

_PALM = [0, 5, 9, 13, 17]
_TIPS = [4, 8, 12, 16, 20]
_KNUCKLES = [5, 5, 9, 13, 17]  # the thumb is measured from the index finger's
_MOVERS = [0, 4, 8, 9, 12, 20]
_BRIDGE_MS = 420.0  # a hand found again within this time is taken to have moved there

# Spans that set the hand's scale, with their usual ratio to the palm's length. Some are always seen side-on.
_SPAN_FROM, _SPAN_TO = [0, 0, 0, 5, 5, 9, 1], [9, 5, 17, 17, 6, 10, 3]
_SPAN_RATIOS = np.array([1.0, 1.0, 0.9, 0.66, 0.5, 0.55, 0.8])

_Group = tuple[Points, Floats]
"""Directed values, which a mirror flips, and plain ones. The constant factors bring each to about unit size."""
_NO_POSE: _Group = np.zeros(21 + 1, complex), np.zeros(3 + 2 * len(_TIPS))
_NO_MOVEMENT: _Group = np.zeros(len(_MOVERS) + 2, complex), np.zeros(3)

# The vector holds the x of every directed value, then every y, then the plain values, then two about the camera.
_HAND_DIRECTED, _HAND_PLAIN = (len(pose) + len(movement) for pose, movement in zip(_NO_POSE, _NO_MOVEMENT, strict=True))
_MOTION_DIRECTED, _MOTION_PLAIN = 6, 9
DIRECTED = _HAND_DIRECTED + _MOTION_DIRECTED
FEATURE_SIZE = 2 * DIRECTED + _HAND_PLAIN + _MOTION_PLAIN + 2

MIRROR = np.ones(FEATURE_SIZE, np.float32)
"""Multiplying by this gives the features of the mirrored frame."""
MIRROR[:DIRECTED] = -1

WITHOUT_MOTION = np.ones(FEATURE_SIZE, np.float32)
"""Multiplying by this gives the features of landmarks that come with no picture."""
WITHOUT_MOTION[_HAND_DIRECTED:DIRECTED] = WITHOUT_MOTION[DIRECTED + _HAND_DIRECTED : 2 * DIRECTED] = 0
WITHOUT_MOTION[2 * DIRECTED + _HAND_PLAIN : -2] = 0

_X, _Y = CELLS.real.ravel() - 0.5, CELLS.imag.ravel() - 0.5
_MOMENTS = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _Y * _Y, _X * _Y], axis=1).astype(np.float32)


def hand_scale(points: Points) -> float:
    """The palm's length, as it would measure if it faced the camera."""
    return max(float((np.abs(points[_SPAN_FROM] - points[_SPAN_TO]) / _SPAN_RATIOS).max()), 1e-3)


class FeatureStream:
    def __init__(self) -> None:
        self._last_points: Points | None = None
        self._last_scale = 0.0
        self._unseen_ms = math.inf

    def forget_hand(self) -> None:
        """The next hand is another one, so the way there is no movement."""
        self._last_points = None

    def update(
        self, points: Points | None, handedness: float, maps: Floats, aspect: float, elapsed_ms: float
    ) -> Floats:
        """`points` are in frame heights from the top left corner; `aspect` is width over height."""
        self._unseen_ms += elapsed_ms
        pose, movement = _NO_POSE, _NO_MOVEMENT
        place, reach = None, 0.0
        if points is not None:
            scale, centre = hand_scale(points), points[_PALM].sum() / len(_PALM)
            place, reach = complex(centre.real / aspect - 0.5, centre.imag - 0.5), 1.5 * scale
            pose = _describe_pose((points - centre) / scale, place, scale, handedness)
            if self._last_points is not None and self._unseen_ms <= _BRIDGE_MS:
                movement = self._describe_movement(points - self._last_points, scale, elapsed_ms)
            self._last_points, self._last_scale, self._unseen_ms = points, scale, 0
        motion = _STILLNESS if maps is NO_MOTION else _describe_motion(maps, place, reach, aspect)
        groups = pose, movement, motion
        directed, plain = (np.concatenate(values) for values in zip(*groups, strict=True))
        camera = math.log(aspect), min(elapsed_ms / FRAME_MS, 4) - 1
        return np.concatenate([directed.real, directed.imag, plain, camera], dtype=np.float32)

    def _describe_movement(self, moved: Points, scale: float, elapsed_ms: float) -> _Group:
        # For each of the model's frames, so that repeating a slow camera's frame adds up to the distance.
        steps = moved[_MOVERS] * FRAME_MS / max(elapsed_ms, FRAME_MS / 2)
        step, in_palms = steps.sum() / len(steps), steps * 2 / (scale + self._last_scale)
        whole_hand = _compress(np.array([12 * step, 30 * step / scale])) * (1, 0.4)
        known, approach, bridged = 1, math.tanh(4 * math.log(scale / self._last_scale)), self._unseen_ms > elapsed_ms
        return np.concatenate([_compress(4 * in_palms), whole_hand]), np.array([known, approach, bridged])


def _describe_pose(shape: Points, place: complex, scale: float, handedness: float) -> _Group:
    """`shape` is the landmarks about the palm's centre, in palm lengths."""
    signed_area = ((shape[17] - shape[0]).conjugate() * (shape[5] - shape[0])).imag
    seen, size, faces_camera = 1, math.log(5 * scale), 2 * signed_area * handedness
    from_wrist, from_knuckles = np.abs(shape[_TIPS] - shape[0]) - 1, 2 * np.abs(shape[_TIPS] - shape[_KNUCKLES]) - 1
    return np.append(shape, 2 * place), np.concatenate([[seen, size, faces_camera], from_wrist, from_knuckles])


def _compress(vectors: Points) -> Points:
    length = np.abs(vectors) + 1e-6
    return np.asarray(vectors * np.arcsinh(length) / length)


def _describe_motion(maps: Floats, hand: complex | None, reach: float, aspect: float) -> _Group:
    """Where the change lies, how it is shaped, how it moved, and how much of it is the tracked hand's."""
    weights = np.square(maps).reshape(3, -1)
    moments = (weights @ _MOMENTS).tolist()
    centres, slants, plain = [], [], []
    for mass, *sums in moments:
        x, y, xx, yy, xy = (total / (mass + 0.02) for total in sums)
        centres.append(complex(x, y))
        slants.append(complex(40 * (xy - x * y), 4 * (math.sqrt(abs(xx - x * x)) - math.sqrt(abs(yy - y * y)))))
        plain += [math.log1p(3 * mass) / 3, 4 * math.sqrt(abs(xx - x * x + yy - y * y))]
    both_moved = min(moments[0][0], moments[1][0])
    drift = (centres[0] - centres[1]) * both_moved / (both_moved + 0.2)
    offset, share = 0j, 0.0
    if hand is not None:
        near = weights[0] @ (((_X - hand.real) * aspect) ** 2 + (_Y - hand.imag) ** 2 < (reach + 0.05) ** 2)
        offset, share = (centres[0] - hand) * moments[0][0] / (moments[0][0] + 0.2), near / (moments[0][0] + 0.05)
    directed = [3 * centres[0], 3 * centres[2], 10 * drift, 3 * offset, slants[0], slants[2]]
    return np.array(directed), np.array([*plain, share, float(maps[0].max()), 1])


_STILLNESS = _describe_motion(NO_MOTION, None, 0, 1)
