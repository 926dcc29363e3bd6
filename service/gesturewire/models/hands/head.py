"""The temporal head of `hands`: an embedding of each frame, then dilated causal convolutions (a TCN).

`torch_head` defines the network. `head_kernels` repeats its streaming step for the CPU, where that needs no torch.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.hands import head_kernels
from gesturewire.models.hands.features import FEATURE_SIZE
from gesturewire.perception.motion import MAP_SIZE

WIDTH = 128
LEVELS = 5
TAPS = "old", "middle", "new"
WINDOW_FRAMES = 2 ** (LEVELS + 1) - 1
PATCH = 4

CACHE_STARTS = [0, *accumulate(2 ** (level + 1) + 1 for level in range(LEVELS))]
"""The cache row at which each level starts. A level's rows are the inputs that its taps span, oldest first."""
CACHE_ROWS = CACHE_STARTS[-1] + 1
"""The number of rows in a cache. The last one holds the top level's output."""

_PATCH_WIDTH, _BLOCK_WIDTH = 32, 64


def layer_shapes(classes: int) -> dict[str, tuple[int, int]]:
    """Each linear layer's number of inputs and outputs, which is also how its matrix is stored."""
    return {
        "patches": (3 * PATCH * PATCH, _PATCH_WIDTH),
        "blocks": (4 * _PATCH_WIDTH, _BLOCK_WIDTH),
        "maps": ((MAP_SIZE // PATCH // 2) ** 2 * _BLOCK_WIDTH, WIDTH),
        "features1": (FEATURE_SIZE, 192),
        "features2": (192, WIDTH),
        "frame": (WIDTH, WIDTH),
        **{f"level{level}.{tap}": (WIDTH, WIDTH) for level in range(LEVELS) for tap in TAPS},
        "hidden": (WIDTH, WIDTH),
        "classes": (WIDTH, classes),
    }


def weight_shapes(classes: int) -> dict[str, tuple[int, ...]]:
    layers = layer_shapes(classes)
    return {**layers, **{f"{name}.bias": shape[1:] for name, shape in layers.items()}}


class StreamingHead:
    """The head on live streams. A cache keeps each level's recent inputs, so a tick costs one row a level.

    It runs on the CPU whatever the device, so that a tick needs no round trip to a GPU. A stream can be scored in
    several variants, such as plain and mirrored. A cache is (variants, CACHE_ROWS, WIDTH).
    """

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        def layer(*names: str) -> Floats:
            """One matrix for the sum of these layers, with their inputs side by side and the bias as its last row."""
            bias = np.sum([weights[f"{name}.bias"] for name in names], axis=0)
            return np.vstack([*(weights[name] for name in names), bias], dtype=np.float32)

        self._embedding = tuple(map(layer, ("patches", "blocks", "maps", "features1", "features2", "frame")))
        self._levels = np.array([layer(*(f"level{n}.{tap}" for tap in TAPS)) for n in range(LEVELS)])
        self._classifier = layer("hidden"), layer("classes")

    def empty_cache(self, variants: int) -> Floats:
        """The cache of a stream that has not begun, whose embeddings count as zeros."""
        cache = np.zeros((variants, CACHE_ROWS, WIDTH), np.float32)
        return self._advance(cache, np.zeros((variants, WIDTH), np.float32), WINDOW_FRAMES)

    def step(
        self, caches: Sequence[Floats], features: Floats, maps: Floats, ticks: Sequence[int]
    ) -> tuple[list[Floats], Floats]:
        """New caches, each advanced by its number of ticks, and their logits. Arrays are (streams, variants, ...)."""
        flat = (np.ascontiguousarray(array.reshape(-1, *array.shape[2:])) for array in (features, maps))
        embedded = head_kernels.embed(self._embedding, *flat).reshape(len(caches), -1, WIDTH)
        advanced = list(map(self._advance, caches, embedded, ticks))
        return advanced, np.array([head_kernels.logits(self._classifier, cache) for cache in advanced])

    def _advance(self, cache: Floats, embedded: Floats, ticks: int) -> Floats:
        for _ in range(ticks):
            cache = head_kernels.advance(self._levels, cache, embedded)
        return cache
