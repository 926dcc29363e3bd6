"""RT3D: a 2D CNN for each frame, then a 3D CNN and linear layers for the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.slots import Recall
from gesturewire.models.papers.time_slices import TimeBlock, advance_slices

_WIDTHS = 16, 32, 64, 128, 256


@dataclass(frozen=True)
class Layout:
    """The layer sizes and pooling of one RT3D variant."""

    frames: int
    first_pooled_layer: int
    time_pools: Sequence[tuple[int, int, int]]
    cells: int
    """The number of positions in time and space that the last 3D layer puts out."""
    linear: Sequence[int]


EIGHT_FRAMES = Layout(8, 2, [(2, 1, 1), (2, 1, 1), (2, 2, 2)], 9, [1024])
SIXTEEN_FRAMES = Layout(16, 3, [(1, 1, 1), (2, 2, 2), (2, 1, 1), (2, 2, 2)], 24, [3072, 1024])


class Rt3d(WindowNetwork):
    def __init__(self, layout: Layout, channels: int, classes: int, width_multiplier: float = 1) -> None:
        super().__init__()
        widths = [_scaled(width, width_multiplier) for width in _WIDTHS]
        units = [layout.cells * widths[-1], *(_scaled(width, width_multiplier) for width in layout.linear)]
        self._frames = layout.frames
        self.encoder = nn.Sequential()
        for number, (before, after) in enumerate(pairwise([channels, *widths]), 1):
            # Pooling before the ReLU gives the same result as after it, from a quarter of the values.
            pool = nn.MaxPool2d(2) if number >= layout.first_pooled_layer else nn.Identity()
            self.encoder.append(
                nn.Sequential(
                    nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), pool, nn.ReLU(inplace=True)
                )
            )
        self.blocks = nn.Sequential(*(TimeBlock(widths[-1], pool) for pool in layout.time_pools))
        self.linear = nn.Sequential(nn.Flatten())
        for before, after in pairwise(units):
            self.linear.append(
                nn.Sequential(nn.Linear(before, after), nn.BatchNorm1d(after), nn.ReLU(), nn.Dropout(0.7))
            )
        self.classes = nn.Linear(units[-1], classes)

    def logits(self, windows: Tensor) -> Tensor:
        logits: Tensor = self.classes(self.linear(self.blocks(windows.transpose(1, 2))))
        return logits

    def cached_logits(self, features: Tensor, recall: Recall) -> Tensor:
        logits: Tensor = self.classes(self.linear(self._advance(features, recall)))
        return logits

    def store(self, features: Tensor, recall: Recall) -> None:
        self._advance(features, recall)

    def reusable_part(self) -> nn.Module:
        return nn.ModuleList([self.encoder, self.blocks])

    def _advance(self, features: Tensor, recall: Recall) -> Tensor:
        blocks = [block for block in self.blocks if isinstance(block, TimeBlock)]
        return advance_slices(blocks, self._frames, features, recall)


def _scaled(width: int, multiplier: float) -> int:
    """A layer's width, as a multiple of 8. CPUs convolve 8 channels at a time, so fewer would save nothing."""
    return 8 * max(round(width * multiplier / 8), 1)
