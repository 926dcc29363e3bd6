"""RT3D's 3D layers, and a way to run them that reuses what does not change between windows.

A 3D convolution is the sum of three 2D ones, its taps, on neighbouring time slices. A slice is *clean* if the zero
padding at the window's ends has not affected it. A clean slice recurs unchanged, one place further back, once the
window has moved on by a slice. So each tick convolves only the newest clean slice and the few at the two edges, and
takes the other taps from the cache.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gesturewire.models.papers.slots import Recall


class _Span(NamedTuple):
    """The time slices that enter a block."""

    length: int
    edge: int
    """How many slices at each end the padding has affected."""
    ticks_apart: int

    @property
    def newest_clean(self) -> int:
        return self.length - self.edge - 1

    @property
    def fresh(self) -> list[int]:
        """The places of the slices that no earlier window had, and which must be computed."""
        return [*range(self.edge), *range(max(self.newest_clean, self.edge), self.length)]

    def after(self, pooling: int) -> "_Span":
        length = self.length // pooling
        return _Span(length, min(self.edge // pooling + 1, length // 2), self.ticks_apart * pooling)


class TimeBlock(nn.Module):
    """A 3D convolution with batch normalisation, max pooling and a ReLU."""

    def __init__(self, width: int, pool: tuple[int, int, int]) -> None:
        super().__init__()
        self.convolution, self.norm, self.pool = nn.Conv3d(width, width, 3, padding=1), nn.BatchNorm3d(width), pool
        self._kernels: list[Tensor] = []

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.convolution(x))

    def finish(self, convolved: Tensor) -> Tensor:
        """Apply the layers that follow the convolution."""
        return functional.max_pool3d(self.norm(convolved), self.pool).relu()

    def train(self, mode: bool = True) -> "TimeBlock":
        """Set the mode. Evaluation mode copies each tap's kernel for 2D convolution, so the weights must be final."""
        taps = [] if mode else self.convolution.weight.detach().unbind(2)
        self._kernels = [tap.contiguous(memory_format=torch.channels_last) for tap in taps]
        return super().train(mode)

    def tap(self, index: int, slices: Tensor) -> Tensor:
        """Convolve (slices, streams, height, width, channels) with one tap. The middle tap adds the bias."""
        bias = self.convolution.bias if index == 1 else None
        flat = functional.conv2d(slices.flatten(0, 1).permute(0, 3, 1, 2), self._kernels[index], bias, padding=1)
        return flat.permute(0, 2, 3, 1).reshape(slices.shape)


def advance_slices(blocks: Sequence[TimeBlock], frames: int, features: Tensor, recall: Recall) -> Tensor:
    """The last block's output for each stream's window, given the features of its newest frame."""
    fresh, span = features.permute(0, 2, 3, 1)[None], _Span(frames, edge=0, ticks_apart=1)
    for number, block in enumerate(blocks):
        taps, pooling, following = _fresh_taps(block, fresh, span), block.pool[0], span.after(block.pool[0])
        # Only the outputs that the next block does not have in its own cache are computed.
        places = [pooling * pooled + offset for pooled in following.fresh for offset in range(pooling)]
        terms = [[(tap, at + tap - 1) for tap in range(3) if 0 <= at + tap - 1 < span.length] for at in places]
        for tap in range(3):
            if cached := [term for parts in terms for term in parts if term[0] == tap and term not in taps]:
                ages = [(span.newest_clean - place) * span.ticks_apart for _, place in cached]
                taps.update(zip(cached, recall(f"{number}.{tap}", taps[tap, span.newest_clean], ages), strict=True))
        sums = [reduce(torch.add, (taps[term] for term in parts)) for parts in terms]
        output = block.finish(torch.stack(sums, dim=1).permute(0, 4, 1, 2, 3))
        fresh, span = output.permute(2, 0, 3, 4, 1), following
    return output


def _fresh_taps(block: TimeBlock, fresh: Tensor, span: _Span) -> dict[tuple[int, int], Tensor]:
    """The fresh slices' convolutions, keyed by tap and place.

    Two are left out at the window's edges, where the first slice feeds no earlier output and the last no later one.
    """
    useful = [slice(-1), slice(None), slice(1, None)] if span.edge else [slice(None)] * 3
    return {
        (tap, place): convolved
        for tap, part in enumerate(useful)
        for place, convolved in zip(span.fresh[part], block.tap(tap, fresh[part]), strict=True)
    }
