"""The pose network's input: a hand's shape and direction, whatever its place and size.

Depth is left out, since trackers disagree on it much more than on the places in the picture.
"""

import numpy as np

from gesturewire.arrays import Floats, Points

FEATURE_SET = "hand-shape-1"
"""This name is saved with the weights. A change to the features needs a new one."""

PALM = [0, 5, 9, 13, 17]
TIPS = [4, 8, 12, 16, 20]

# The wrist, the thumb's two last joints, and each finger's knuckle, middle joint and tip.
_JOINTS = np.array([0, 3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 20])
_FIRST, _SECOND = _JOINTS[np.array(np.triu_indices(len(_JOINTS), 1))]
_FROM, _TO = [0, 2, 5, 17], [9, 4, 8, 5]  # These give the directions of the palm, thumb, index finger and knuckles.

FEATURE_SIZE = 2 * (21 + len(_FROM)) + len(_FIRST)


def shape_features(points: Points) -> Floats:
    """The features of hands whose landmarks have the shape (..., 21)."""
    centred = points - points[..., PALM].mean(axis=-1, keepdims=True)
    size = np.sqrt((np.abs(centred) ** 2).mean(axis=-1, keepdims=True)) + 1e-9
    centred = centred / size
    axis = centred[..., PALM[1:]].mean(axis=-1, keepdims=True) - centred[..., :1]
    vectors = np.concatenate([centred * np.exp(-1j * np.angle(axis)), centred[..., _TO] - centred[..., _FROM]], axis=-1)
    distances = np.abs(centred[..., _FIRST] - centred[..., _SECOND]) - 1
    return np.concatenate([vectors.real, vectors.imag, distances], axis=-1).astype(np.float32)
