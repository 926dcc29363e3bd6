"""Dead reckoning: carries a hand's landmarks along a view's optical flow through frames in which it was not tracked."""

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.perception.motion import MAP_SIZE
from gesturewire.perception.observation import Person

_BLOCKS = MAP_SIZE // 2
_CENTRES = (np.arange(_BLOCKS) + 0.5) / _BLOCKS
_RADIUS_PALMS = 1.3
_FAINT = 0.05  # Less change than this near the hand is noise, so its flow is scaled down.
_GAIN = 1.4  # Block matching reports about seven tenths of a tracked hand's movement.
_LEAST_PALMS = 0.03


def flow_at(points: Points, person: Person) -> complex:
    """How far the picture around these landmarks has moved since the last frame. It is 0 if that is unclear."""
    view, motion, middle, palm = person.view, person.motion, complex(points.mean()), hand_scale(points)
    if motion is None or person.new_view or not view.contains(middle):
        return 0j
    places = view.left + view.width * _CENTRES + 1j * (view.top + view.height * _CENTRES[:, None])
    change = motion.maps[0].reshape(_BLOCKS, 2, _BLOCKS, 2).mean(axis=(1, 3))
    weights = change * (motion.flow != 0) * np.exp(-((np.abs(places - middle) / (_RADIUS_PALMS * palm)) ** 2))
    mean = _GAIN * (weights * motion.flow).sum() / (weights.sum() + _FAINT)
    step = complex(mean.real * view.width, mean.imag * view.height)
    return step if abs(step) > _LEAST_PALMS * palm else 0j
