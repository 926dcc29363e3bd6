"""Data augmentation for the `hands` head. Varying an example costs far less than simulating another."""

from dataclasses import replace

import cv2
import numpy as np

from gesturewire.models.hands.features import HAND_ALONE, MIRROR, VECTORS, WITHOUT_MOTION, without
from gesturewire.models.hands.vocabulary import MIRRORED_COLUMNS
from gesturewire.perception.motion import MAP_SIZE
from gesturewire.training.annotations import IGNORE_INDEX
from gesturewire.training.simulator.filming import Example

# This table is indexed by target. IGNORE_INDEX is -1, so it takes the last entry.
_MIRRORED_TARGETS = np.array([*MIRRORED_COLUMNS, IGNORE_INDEX])
_WITHOUT_FLOW = without("flow")


def jitter(example: Example, rng: np.random.Generator) -> Example:
    """Randomly rotate and stretch the example's features, and give each one a random gain and offset."""
    features = example.features.astype(np.float32)
    x, y = features[:, :VECTORS].copy(), features[:, VECTORS : 2 * VECTORS].copy()
    turn, stretch = rng.normal(0, (0.1, 0.07)).tolist()
    features[:, : 2 * VECTORS] = np.hstack([(1 + stretch) * x - turn * y, (1 - stretch) * y + turn * x])
    offset, gain = rng.standard_normal((2, features.shape[1]), np.float32)
    return replace(example, features=features * (1 + 0.08 * gain) + 0.06 * offset * (features != 0))


def perturb(example: Example, rng: np.random.Generator) -> Example:
    """Jitter the features, shift and scale the motion maps, and sometimes blank a source."""
    features = jitter(example, rng).features
    rows, columns = ((np.arange(MAP_SIZE) + shift).clip(0, MAP_SIZE - 1) for shift in rng.integers(-2, 3, 2))
    maps = example.maps.take(rows, axis=2).take(columns, axis=3)
    maps = np.asarray(cv2.convertScaleAbs(maps.reshape(-1, MAP_SIZE), alpha=rng.uniform(0.6, 1.35))).reshape(maps.shape)

    # Modality dropout: some examples lose a source, so that the head learns to work from the landmarks alone.
    if example.hand_suffices and rng.random() < 0.25:
        features, maps = features * (HAND_ALONE if rng.random() < 0.7 else WITHOUT_MOTION), maps * 0
    elif rng.random() < 0.1:
        features = features * _WITHOUT_FLOW
    return replace(example, features=features, maps=maps)


def augment(example: Example, rng: np.random.Generator) -> Example:
    """Perturb the example, and mirror half of the examples with their targets."""
    example = perturb(example, rng)
    if rng.random() >= 0.5:
        return example
    features, maps = example.features * MIRROR, example.maps[..., ::-1]
    return replace(example, features=features, maps=maps, targets=_MIRRORED_TARGETS[example.targets])
