"""Compares a hand's shape with templates of held poses."""

import math
from collections.abc import Sequence

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.models.taught.keyframes import hand_shape

_FREE_TURN = math.radians(20)  # A hand can lean this far at no cost. Beyond it, a thumb up differs from one sideways.


class PoseTemplates:
    def __init__(self, templates: Sequence[Points]) -> None:
        shapes = np.array([hand_shape(keyframes[0]) for keyframes in templates])
        self._either_hand = np.stack([shapes, -shapes.conj()], axis=1)

    def distances(self, points: Points) -> Floats:
        """Each template's distance from this hand, whether it is a left or a right one."""
        shape = hand_shape(points)
        turns = np.angle(self._either_hand @ shape.conj()).clip(-_FREE_TURN, _FREE_TURN)
        differences = self._either_hand - shape * np.exp(1j * turns)[..., None]
        # A mean of fourth powers, unlike one of squares, lets a single finger tell two poses apart.
        return np.asarray((len(shape) * (np.abs(differences) ** 4).sum(axis=-1)).min(axis=1) ** 0.25)
