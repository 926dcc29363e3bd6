"""The head on live streams. It keeps each level's recent inputs, so a tick costs one row a level, not a window."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from gesturewire.arrays import Array, Floats
from gesturewire.backends import Backend, Device
from gesturewire.models.hands import head, head_kernels

# A history's rows: for each level the inputs that its taps span, oldest first, and then the last level's output.
_STARTS = [0, *accumulate(2 ** (level + 1) + 1 for level in range(head.LEVELS))]
_ROWS = _STARTS[-1] + 1
_AGED = [*range(1, _ROWS), 0]


class BatchedHead:
    """For torch: all streams at once. Each has a history of (views, rows, WIDTH)."""

    def __init__(self, weights: Mapping[str, Floats], backend: Backend) -> None:
        self._runtime = backend
        self._weights = {name: backend.upload(array) for name, array in weights.items() if "level" not in name}
        self._levels = [(backend.upload(layer[:-1]), backend.upload(layer[-1])) for layer in _level_layers(weights)]

    def embed(self, features: Floats, maps: Floats) -> Array:
        return head.embed(self._weights, self._runtime.upload(features), self._runtime.upload(maps))

    def advance(self, histories: Sequence[Array], embedded: Array) -> list[Array]:
        """`embedded` is (streams, views, WIDTH)."""
        aged, x = self._runtime.stack(histories)[:, :, _AGED], embedded
        for level, (matrix, bias) in enumerate(self._levels):
            start, end = _STARTS[level : level + 2]
            aged[:, :, end - 1] = x
            x = head.level_output(x, aged[:, :, start : end : 2**level].flatten(2) @ matrix + bias)
        aged[:, :, -1] = x
        return [history.clone() for history in aged]  # a view that one idle session kept would keep its whole batch

    def logits(self, histories: Sequence[Array]) -> Floats:
        """(streams, views, classes)."""
        tops = self._runtime.stack([history[:, -1] for history in histories])
        return self._runtime.download(head.logits(self._weights, tops))


class CompiledHead:
    """The same for the CPU, a stream at a time."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        def layers(*names: str) -> tuple[Floats, ...]:
            return tuple(_layer(weights, name) for name in names)

        self._embedding = layers("patches", "blocks", "maps", "features1", "features2", "frame")
        self._levels, self._classifier = _level_layers(weights), layers("hidden", "classes")

    def embed(self, features: Floats, maps: Floats) -> Floats:
        return head_kernels.embed(self._embedding, features, maps)

    def advance(self, histories: Sequence[Floats], embedded: Floats) -> list[Floats]:
        streams = zip(histories, np.ascontiguousarray(embedded), strict=True)
        return [head_kernels.advance(self._levels, history, views) for history, views in streams]

    def logits(self, histories: Sequence[Floats]) -> Floats:
        return np.array([head_kernels.logits(self._classifier, history) for history in histories])


StreamingHead = BatchedHead | CompiledHead


def open_head(weights: Mapping[str, Floats], backend: Backend, views: int) -> tuple[StreamingHead, Array]:
    """A head, and the history of a stream that has not begun, whose embeddings count as zeros."""
    running = CompiledHead(weights) if backend.device is Device.CPU else BatchedHead(weights, backend)
    history = backend.upload(np.zeros((views, _ROWS, head.WIDTH), np.float32))
    nothing = backend.upload(np.zeros((1, views, head.WIDTH), np.float32))
    for _ in range(head.WINDOW_FRAMES):
        [history] = running.advance([history], nothing)
    return running, history


def _level_layers(weights: Mapping[str, Floats]) -> Floats:
    return np.array([_layer(weights, *(f"level{level}.{tap}" for tap in head.TAPS)) for level in range(head.LEVELS)])


def _layer(weights: Mapping[str, Floats], *names: str) -> Floats:
    """One matrix for the sum of these layers, which takes their inputs side by side. Its last row is the bias."""
    bias = np.sum([weights[f"{name}.bias"] for name in names], axis=0)
    return np.vstack([*(weights[name] for name in names), bias], dtype=np.float32)
