"""The base class of both papers' networks."""

import torch
from torch import Tensor, nn

from gesturewire.arrays import Floats
from gesturewire.models.papers.slots import Recall

# These are ImageNet's colour means and standard deviations, followed by those of the two flow channels.
_MEAN, _SPREAD = (123.7, 116.3, 103.5, 128, 128), (58.4, 57.1, 57.4, 32, 32)


class WindowNetwork(nn.Module):
    """An encoder for each frame, and a head for a window of its features."""

    encoder: nn.Module
    classes: nn.Linear

    def encode(self, pictures: Tensor) -> Tensor:
        """Each frame's features, from 8-bit pictures of shape (frames, height, width, channels)."""
        mean, spread = torch.tensor([_MEAN, _SPREAD]).to(pictures.device, non_blocking=True)[:, : pictures.shape[3]]
        # The pictures stay channels-last in memory, which is the quicker layout for convolutions.
        features: Tensor = self.encoder(((pictures - mean) / spread).contiguous().permute(0, 3, 1, 2))
        return features

    def logits(self, windows: Tensor) -> Tensor:
        """Logits for (windows, frames, *feature), with nothing cached."""
        raise NotImplementedError

    def forward(self, clips: Tensor) -> Tensor:
        return self.logits(self.encode(clips.flatten(0, 1)).unflatten(0, clips.shape[:2]))

    def cached_logits(self, features: Tensor, recall: Recall) -> Tensor:
        """Logits for the windows that end with one new frame's features each. `recall` has what came before."""
        raise NotImplementedError

    def store(self, features: Tensor, recall: Recall) -> None:
        """Add one frame's features to each stream's cache, for a tick that needs no logits."""
        raise NotImplementedError

    def reusable_part(self) -> nn.Module:
        """The layers that `--freeze` leaves unchanged in transfer learning."""
        return self.encoder

    def weights(self) -> dict[str, Floats]:
        return {name: value.cpu().contiguous().numpy() for name, value in self.state_dict().items()}
