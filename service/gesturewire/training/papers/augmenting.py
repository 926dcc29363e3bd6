"""Data augmentation for the papers' models. Each whole clip gets one random change of view and of light.

Nothing is flipped, because that would change some labels.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from gesturewire.models.papers.inputs import VECTOR_CHANNELS, ZERO
from gesturewire.models.spec import InputKind

_LIT = InputKind.COLOUR, InputKind.INFRARED, InputKind.COLOUR_AND_FLOW
_MOVING = InputKind.FLOW, InputKind.COLOUR_AND_FLOW


class Augmentation(NamedTuple):
    """The largest change of each kind."""

    degrees: float
    crops: tuple[float, float]
    """The smallest and the largest side of the crop, as shares of the picture's."""
    overhang: float = 0
    """How far the crop can reach past the picture's edge, in half sides."""
    stretch: float = 0
    """The logarithm of the change in aspect ratio."""
    light: float = 0
    """The logarithm of the gain in brightness, contrast and saturation, and in the speed of optical flow."""


PAPER_AUGMENTATION = Augmentation(degrees=20, crops=(0.8, 1))
ONLINE_AUGMENTATION = Augmentation(degrees=12, crops=(0.75, 1.15), overhang=0.15, stretch=0.1, light=0.4)


def augment(clips: Tensor, kind: InputKind, limits: Augmentation) -> Tensor:
    """Augment 8-bit clips of shape (clips, frames, height, width, channels). The result is floats on that scale."""
    count, frames, height, width, channels = clips.shape

    def uniform(*shape: int) -> Tensor:
        return 2 * torch.rand(count, *shape, device=clips.device) - 1

    smallest, largest = limits.crops
    angle, crop = math.radians(limits.degrees) * uniform(), smallest + (largest - smallest) * uniform().abs()
    cos, sin, shift = angle.cos(), angle.sin(), ((1 - crop).abs() + limits.overhang)[:, None] * uniform(2)
    across, down = (crop * (limits.stretch * uniform()).exp() for _ in range(2))
    rows = [
        across * cos,
        -across * sin * height / width,
        shift[:, 0],
        down * sin * width / height,
        down * cos,
        shift[:, 1],
    ]
    with torch.autocast(clips.device.type, enabled=False):  # Pixel coordinates need more precision than bfloat16's.
        grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), [count, 1, height, width], False)
        planes = clips.permute(0, 1, 4, 2, 3).flatten(1, 2).float()
        planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    varied: Tensor = planes.unflatten(1, (frames, channels)).permute(0, 1, 3, 4, 2)

    if vector := VECTOR_CHANNELS.get(kind):
        speed = (limits.light * (kind in _MOVING) * uniform(1, 1, 1)).exp()
        x, y = (speed * (varied[..., channel] - ZERO) for channel in vector)
        cos, sin = cos.view(-1, 1, 1, 1), sin.view(-1, 1, 1, 1)
        varied[..., vector[0]], varied[..., vector[1]] = cos * x + sin * y + ZERO, cos * y - sin * x + ZERO
        if kind is InputKind.FLOW:
            varied[..., 2] *= speed
    if kind in _LIT and limits.light:
        colours = varied[..., :3]
        grey = colours.mean(-1, keepdim=True)
        saturation, contrast = ((limits.light * uniform(1, 1, 1, 1)).exp() for _ in range(2))
        gain = (limits.light * (uniform(1, 1, 1, 1) + 0.3 * uniform(1, 1, 1, 3))).exp()
        varied[..., :3] = (gain * (ZERO + contrast * (grey - ZERO) + saturation * (colours - grey))).clip(0, 255)
    return varied
