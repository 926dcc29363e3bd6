"""The temporal head on live streams. A cache keeps each level's recent inputs, so a tick costs one row a level."""

from collections.abc import Mapping, Sequence

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.hands import head, head_kernels


class StreamingHead:
    """It runs on the CPU whatever the device, so that a tick needs no round trip to a GPU.

    A view is one version of a stream, such as its mirror image. A cache is (views, CACHE_ROWS, WIDTH).
    """

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        def layer(*names: str) -> Floats:
            """One matrix for the sum of these layers, with their inputs side by side and the bias as its last row."""
            bias = np.sum([weights[f"{name}.bias"] for name in names], axis=0)
            return np.vstack([*(weights[name] for name in names), bias], dtype=np.float32)

        self._embedding = tuple(map(layer, ("patches", "blocks", "maps", "features1", "features2", "frame")))
        self._levels = np.array([layer(*(f"level{n}.{tap}" for tap in head.TAPS)) for n in range(head.LEVELS)])
        self._classifier = layer("hidden"), layer("classes")

    def empty_cache(self, views: int) -> Floats:
        """The cache of a stream that has not begun, whose embeddings count as zeros."""
        cache = np.zeros((views, head.CACHE_ROWS, head.WIDTH), np.float32)
        return self._advance(cache, np.zeros((views, head.WIDTH), np.float32), head.WINDOW_FRAMES)

    def step(
        self, caches: Sequence[Floats], features: Floats, maps: Floats, ticks: Sequence[int]
    ) -> tuple[list[Floats], Floats]:
        """New caches, each advanced by its number of ticks, and their logits. The arrays are (streams, views, ...)."""
        flat = (np.ascontiguousarray(array.reshape(-1, *array.shape[2:])) for array in (features, maps))
        embedded = head_kernels.embed(self._embedding, *flat).reshape(len(caches), -1, head.WIDTH)
        advanced = list(map(self._advance, caches, embedded, ticks))
        return advanced, np.array([head_kernels.logits(self._classifier, cache) for cache in advanced])

    def _advance(self, cache: Floats, embedded: Floats, ticks: int) -> Floats:
        for _ in range(ticks):
            cache = head_kernels.advance(self._levels, cache, embedded)
        return cache
