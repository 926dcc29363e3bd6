"""The temporal head on live streams. A cache keeps each level's recent inputs, so a tick costs one row a level."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from gesturewire.arrays import Array, Floats
from gesturewire.backends import Device
from gesturewire.models.hands import head, head_kernels


class StreamingHead(Protocol):
    """The head's streaming interface, which the CPU and torch versions share.

    A view is one version of a stream, such as its mirror image. A cache is (views, CACHE_ROWS, WIDTH).
    """

    def empty_cache(self, views: int) -> Array:
        """The cache of a stream that has not begun, whose embeddings count as zeros."""

    def step(
        self, caches: Sequence[Array], features: Floats, maps: Floats, ticks: Sequence[int]
    ) -> tuple[list[Array], Floats]:
        """New caches, each advanced by its number of ticks, and their logits. The arrays are (streams, views, ...)."""


def open_head(weights: Mapping[str, Floats], device: Device) -> StreamingHead:
    if device is Device.CPU:
        return CompiledHead(weights)
    from gesturewire.models.hands.torch_head import TorchHead

    return TorchHead(weights).to(device.torch_name)


class CompiledHead:
    """The head for the CPU, compiled by numba."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        def layer(*names: str) -> Floats:
            """One matrix for the sum of these layers, with their inputs side by side and the bias as its last row."""
            bias = np.sum([weights[f"{name}.bias"] for name in names], axis=0)
            return np.vstack([*(weights[name] for name in names), bias], dtype=np.float32)

        self._embedding = tuple(map(layer, ("patches", "blocks", "maps", "features1", "features2", "frame")))
        self._levels = np.array([layer(*(f"level{n}.{tap}" for tap in head.TAPS)) for n in range(head.LEVELS)])
        self._classifier = layer("hidden"), layer("classes")

    def empty_cache(self, views: int) -> Floats:
        cache = np.zeros((views, head.CACHE_ROWS, head.WIDTH), np.float32)
        return self._advance(cache, np.zeros((views, head.WIDTH), np.float32), head.WINDOW_FRAMES)

    def step(
        self, caches: Sequence[Floats], features: Floats, maps: Floats, ticks: Sequence[int]
    ) -> tuple[list[Floats], Floats]:
        flat = (np.ascontiguousarray(array.reshape(-1, *array.shape[2:])) for array in (features, maps))
        embedded = head_kernels.embed(self._embedding, *flat).reshape(len(caches), -1, head.WIDTH)
        advanced = list(map(self._advance, caches, embedded, ticks))
        return advanced, np.array([head_kernels.logits(self._classifier, cache) for cache in advanced])

    def _advance(self, cache: Floats, embedded: Floats, ticks: int) -> Floats:
        for _ in range(ticks):
            cache = head_kernels.advance(self._levels, cache, embedded)
        return cache
