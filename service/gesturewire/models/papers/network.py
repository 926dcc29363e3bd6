"""The shape that both papers' networks share."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from gesturewire.arrays import Floats

Cache = Any
"""What a network keeps of one stream's window. Each network has its own form of it."""

# ImageNet's colour statistics, and then two channels of flow.
_MEAN, _SPREAD = (123.7, 116.3, 103.5, 128, 128), (58.4, 57.1, 57.4, 32, 32)


class WindowNetwork(nn.Module):
    """An encoder for each frame, and a head for a window of its features."""

    encoder: nn.Module
    classes: nn.Linear

    def encode(self, pictures: Tensor) -> Tensor:
        """From 8-bit (frames, height, width, channels)."""
        mean, spread = (
            torch.tensor(values[: pictures.shape[3]], device=pictures.device) for values in (_MEAN, _SPREAD)
        )
        features: Tensor = self.encoder(((pictures - mean) / spread).permute(0, 3, 1, 2))
        return features

    def logits(self, windows: Tensor) -> Tensor:
        """Logits for (windows, frames, *feature), with nothing cached."""
        raise NotImplementedError

    def forward(self, clips: Tensor) -> Tensor:
        return self.logits(self.encode(clips.flatten(0, 1)).unflatten(0, clips.shape[:2]))

    def update_cache(self, caches: Sequence[Cache | None], features: Tensor) -> list[Cache]:
        """A stream's first feature fills its window, as if the scene had stood still until then."""
        raise NotImplementedError

    def cached_logits(self, caches: Sequence[Cache]) -> Tensor:
        raise NotImplementedError

    def reusable_part(self) -> nn.Module:
        """What `--freeze` keeps as it is."""
        return self.encoder

    def weights(self) -> dict[str, Floats]:
        return {name: value.cpu().contiguous().numpy() for name, value in self.state_dict().items()}
