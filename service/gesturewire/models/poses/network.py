"""Runs the pose network, a multilayer perceptron, with numpy."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from gesturewire.arrays import Floats, Points
from gesturewire.errors import UserError
from gesturewire.models.poses.features import FEATURE_SET, shape_features
from gesturewire.models.poses.vocabulary import LABELS

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")
METADATA = {"reads": f"{FEATURE_SET}: {', '.join(LABELS)}"}
"""What the weights were trained for. It is one entry, because safetensors writes several in a random order."""

_SURE_HANDEDNESS = 0.6
_TURNED_AWAY = -0.35  # On a scale from 1, for a palm that faces the camera, to -1 for the back of the hand.


class PoseNetwork:
    def __init__(self, path: Path) -> None:
        try:
            with safe_open(path, "numpy") as file:
                if file.metadata() != METADATA:
                    raise UserError(f"{path} is not a pose network for this version: train it again.")
                self._layers = [
                    (file.get_tensor(f"{i}.weight").T, file.get_tensor(f"{i}.bias"))
                    for i in range(len(file.keys()) // 2)
                ]
        except (OSError, SafetensorError) as error:
            raise UserError(f"Cannot read the pose network {path}: {error}") from error

    def probabilities(self, points: Points, handedness: float = 0) -> Floats:
        """The probability of each of `LABELS`, for one hand's unmirrored landmarks.

        The hand is scored as it is and mirrored, and the two are averaged. If its side is known, then the back of an
        open hand is no `stop`.
        """
        values = shape_features(np.stack([points, -points.conj()]))
        for weight, bias in self._layers[:-1]:
            values = np.maximum(values @ weight + bias, 0)
        logits = (values @ self._layers[-1][0] + self._layers[-1][1]).mean(axis=0)
        odds = np.exp(logits - logits.max())
        if _shows_its_back(points, handedness):
            stop = LABELS.index("stop")
            odds[0], odds[stop] = odds[0] + odds[stop], 0
        return np.asarray(odds / odds.sum())


@cache
def shipped_network() -> PoseNetwork:
    return PoseNetwork(SHIPPED_WEIGHTS)


def _shows_its_back(points: Points, handedness: float) -> bool:
    """A right palm that faces the camera has its index finger on the picture's right, when the fingers point up."""
    across, along = points[5] - points[17], points[9] - points[0]
    facing = (across * along.conjugate()).imag / (0.66 * abs(along) ** 2 + 1e-12)
    return abs(handedness) > _SURE_HANDEDNESS and bool(facing * np.sign(handedness) < _TURNED_AWAY)
