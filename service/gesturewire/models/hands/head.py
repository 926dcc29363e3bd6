"""The layout of the temporal head of `hands`: an embedding of each frame, then dilated causal convolutions (a TCN).

`torch_head` defines the network. `head_kernels` repeats its streaming step for the CPU, where that needs no torch.
"""

from itertools import accumulate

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
