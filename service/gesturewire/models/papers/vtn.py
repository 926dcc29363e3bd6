"""MsMHA-VTN: ResNet-18 for each frame, then a transformer whose attention heads differ in width."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.resnet import FEATURES, resnet18
from gesturewire.models.papers.slots import Recall

_STAGES = 6
_FEED_FORWARD = 1024
_DROPOUT = 0.1


class MultiscaleAttention(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths = list(widths)
        self.query_key_value = nn.Linear(FEATURES, 3 * sum(widths))
        self.join = nn.Linear(sum(widths), FEATURES)

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (part.split(self.widths, -1) for part in self.query_key_value(x).chunk(3, -1))
        # Each head's scores are scaled by its own width.
        heads = map(functional.scaled_dot_product_attention, queries, keys, values)
        joined: Tensor = self.join(torch.cat(list(heads), -1))
        return joined


class _Stage(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(FEATURES), MultiscaleAttention(widths), nn.Dropout(_DROPOUT))
        widen, narrow = nn.Linear(FEATURES, _FEED_FORWARD), nn.Linear(_FEED_FORWARD, FEATURES)
        self.feed_forward = nn.Sequential(nn.LayerNorm(FEATURES), widen, nn.ReLU(), narrow, nn.Dropout(_DROPOUT))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attend(x)
        output: Tensor = x + self.feed_forward(x)
        return output


class MsmhaVtn(WindowNetwork):
    positions: Tensor

    def __init__(self, widths: Sequence[int], frames: int, classes: int) -> None:
        super().__init__()
        self.encoder = resnet18()
        # On depth or flow, ImageNet features vary so little about their mean that the position encoding would drown
        # them.
        self.standardise = nn.BatchNorm1d(FEATURES, eps=1e-3, affine=False)
        angles = torch.arange(frames)[:, None] / 10_000 ** (torch.arange(0, FEATURES, 2) / FEATURES)
        self.register_buffer("positions", torch.stack([angles.sin(), angles.cos()], -1).flatten(1), persistent=False)
        self.stages = nn.Sequential(
            nn.Dropout(_DROPOUT), *(_Stage(widths) for _ in range(_STAGES)), nn.LayerNorm(FEATURES)
        )
        self.classes = nn.Linear(FEATURES, classes)

    def logits(self, windows: Tensor) -> Tensor:
        # Positions are added here, after the cache, since a frame's place in the window changes at every tick.
        x = self.standardise(windows.flatten(0, 1)).view(windows.shape) + self.positions
        logits: Tensor = self.classes(self.stages(x).mean(1))
        return logits

    def cached_logits(self, features: Tensor, recall: Recall) -> Tensor:
        return self.logits(self._advance(features, recall))

    def store(self, features: Tensor, recall: Recall) -> None:
        self._advance(features, recall)

    def _advance(self, features: Tensor, recall: Recall) -> Tensor:
        return recall("features", features, range(len(self.positions))[::-1]).transpose(0, 1)
