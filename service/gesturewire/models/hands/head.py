"""The learned part of `hands`: an embedding of each frame, and causal convolutions over the last 63 of them.

It uses only operators that numpy and torch share. This definition trains, and serves on a GPU; tests hold the CPU's
`head_kernels` to it.
"""

from collections.abc import Mapping

import numpy as np

from gesturewire.arrays import Array
from gesturewire.models.hands.features import FEATURE_SIZE
from gesturewire.perception.motion import MAP_SIZE

Weights = Mapping[str, Array]

WIDTH = 128
LEVELS = 5
TAPS = "old", "middle", "new"
WINDOW_FRAMES = 2 ** (LEVELS + 1) - 1

_PATCH = 4
_PATCH_WIDTH, _BLOCK_WIDTH = 32, 64


def weight_shapes(classes: int) -> dict[str, tuple[int, ...]]:
    layers = {
        "patches": (3 * _PATCH * _PATCH, _PATCH_WIDTH),
        "blocks": (4 * _PATCH_WIDTH, _BLOCK_WIDTH),
        "maps": ((MAP_SIZE // _PATCH // 2) ** 2 * _BLOCK_WIDTH, WIDTH),
        "features1": (FEATURE_SIZE, 192),
        "features2": (192, WIDTH),
        "frame": (WIDTH, WIDTH),
        **{f"level{level}.{tap}": (WIDTH, WIDTH) for level in range(LEVELS) for tap in TAPS},
        "hidden": (WIDTH, WIDTH),
        "classes": (WIDTH, classes),
    }
    return {**layers, **{f"{name}.bias": shape[1:] for name, shape in layers.items()}}


def embed(weights: Weights, features: Array, maps: Array) -> Array:
    """(frames, FEATURE_SIZE) and (frames, 3, MAP_SIZE, MAP_SIZE) to (frames, WIDTH)."""
    patches = _relu(_linear(weights, "patches", _tiles(maps.swapaxes(1, 2).swapaxes(2, 3), _PATCH)))
    blocks = _relu(_linear(weights, "blocks", _tiles(patches, 2)))
    motion = _linear(weights, "maps", blocks.reshape(len(maps), -1))
    hand = _linear(weights, "features2", _relu(_linear(weights, "features1", features)))
    return _normalise(_linear(weights, "frame", _relu(hand + motion)))


def sequence_logits(weights: Weights, sequences: Array) -> Array:
    """Logits for the last frame of every whole window in (sequences, frames, WIDTH)."""
    x = sequences
    for level in range(LEVELS):
        gap = 2**level
        x = _combine(weights, level, x[:, : -2 * gap], x[:, gap:-gap], x[:, 2 * gap :])
    return logits(weights, x)


def logits(weights: Weights, top: Array) -> Array:
    return _linear(weights, "classes", _relu(_linear(weights, "hidden", top)))


def level_output(new: Array, mixed: Array) -> Array:
    return _normalise(new + _relu(mixed))


def _combine(weights: Weights, level: int, *taps: Array) -> Array:
    mixed = sum(_linear(weights, f"level{level}.{name}", tap) for name, tap in zip(TAPS, taps, strict=True))
    return level_output(taps[-1], mixed)


def _tiles(images: Array, size: int) -> Array:
    """Joins the channels of each square of `size` cells, so that a linear layer acts as a strided convolution."""
    count, side, _, channels = images.shape
    rows = images.reshape(count, side // size, size, side // size, size * channels)
    return rows.swapaxes(2, 3).reshape(count, side // size, side // size, size * size * channels)


def _linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[name] + weights[f"{name}.bias"]


def _relu(x: Array) -> Array:
    return np.maximum(x, 0) if isinstance(x, np.ndarray) else x.relu()


def _normalise(x: Array) -> Array:
    return x * ((x * x).sum(-1)[..., None] / WIDTH + 1e-4) ** -0.5
