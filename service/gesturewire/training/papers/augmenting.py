"""Data augmentation for the papers' models: one random crop, rotation and colour jitter for each whole clip.

Nothing is flipped, because that would change some labels.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from gesturewire.models.papers.inputs import VECTOR_CHANNELS, ZERO
from gesturewire.models.spec import InputKind

_MAX_TURN = math.radians(20)
_SMALLEST_CROP = 0.8
_LIT = InputKind.COLOUR, InputKind.INFRARED, InputKind.COLOUR_AND_FLOW


def augment(clips: Tensor, kind: InputKind) -> Tensor:
    """Augment 8-bit clips of shape (clips, frames, height, width, channels). The result is floats on that scale."""
    count, frames, height, width, channels = clips.shape

    def uniform(*shape: int) -> Tensor:
        return 2 * torch.rand(count, *shape, device=clips.device) - 1

    angle, crop = _MAX_TURN * uniform(), 1 - (1 - _SMALLEST_CROP) * uniform().abs()
    cos, sin, shift = angle.cos(), angle.sin(), (1.1 - crop)[:, None] * uniform(2)
    rows = [crop * cos, -crop * sin * height / width, shift[:, 0], crop * sin * width / height, crop * cos, shift[:, 1]]
    with torch.autocast(clips.device.type, enabled=False):  # Pixel coordinates need more precision than bfloat16's.
        grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), [count, 1, height, width], False)
        planes = clips.permute(0, 1, 4, 2, 3).flatten(1, 2).float()
        planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    varied: Tensor = planes.unflatten(1, (frames, channels)).permute(0, 1, 3, 4, 2)

    if vector := VECTOR_CHANNELS.get(kind):
        x, y = (varied[..., vector] - ZERO).unbind(-1)
        cos, sin = cos.view(-1, 1, 1, 1), sin.view(-1, 1, 1, 1)
        varied[..., vector] = torch.stack([cos * x + sin * y, cos * y - sin * x], -1) + ZERO
    if kind in _LIT:
        gain = (0.4 * uniform(1, 1, 1, 1) + 0.08 * uniform(1, 1, 1, 3)).exp()
        varied[..., :3] = (varied[..., :3] * gain + 20 * uniform(1, 1, 1, 1)).clip(0, 255)
    return varied
