"""The head on a live stream. It keeps each level's recent inputs, so a tick costs one row a level, not a window."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from gesturewire.arrays import Array, Floats
from gesturewire.models.hands import head
from gesturewire.models.runtimes import Runtime

# A history's rows: for each level the inputs that its taps span, oldest first, and then the last level's output.
_STARTS = [0, *accumulate(2 ** (level + 1) + 1 for level in range(head.LEVELS))]
_ROWS = _STARTS[-1] + 1
_AGED = [*range(1, _ROWS), 0]


class RunningHead:
    def __init__(self, weights: Mapping[str, Floats], runtime: Runtime) -> None:
        self._runtime = runtime
        self._weights = {name: runtime.upload(array) for name, array in weights.items() if "level" not in name}
        self._levels = []
        for level in range(head.LEVELS):
            names = [f"level{level}.{tap}" for tap in head.TAPS]
            matrix, bias = np.vstack([weights[n] for n in names]), np.sum([weights[f"{n}.bias"] for n in names], axis=0)
            self._levels.append((runtime.upload(matrix), runtime.upload(bias)))
        history = runtime.upload(np.zeros((1, _ROWS, head.WIDTH), np.float32))
        for _ in range(head.WINDOW_FRAMES):
            history = self.advance(history, 0)
        self.blank = history[0]
        """The history of a stream that has not begun, whose embeddings count as zeros."""

    def embed(self, features: Floats, maps: Floats) -> Array:
        return head.embed(self._weights, self._runtime.upload(features), self._runtime.upload(maps))

    def advance(self, histories: Array, embedded: Array) -> Array:
        """(streams, rows, WIDTH), one tick later."""
        histories, x = histories[:, _AGED], embedded
        for level, (matrix, bias) in enumerate(self._levels):
            start, end = _STARTS[level : level + 2]
            histories[:, end - 1] = x
            taps = histories[:, start : end : 2**level].reshape(len(histories), -1)
            x = head.level_output(x, taps @ matrix + bias)
        histories[:, -1] = x
        return histories

    def logits(self, tops: Array) -> Floats:
        """From the last row of each history."""
        return self._runtime.download(head.logits(self._weights, tops))
