"""Batched torch versions of `Region.crop` and `brightened`, which run on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturewire.regions import HIGHLIGHT_SHARE, LIGHT_METER_STEP, MAX_GAIN, WELL_LIT, View


def crop_on_device(views: Sequence[View], size: int, extend_edges: bool, device: torch.device) -> Tensor:
    """The brightened crops as (views, size, size, 3), from 0 to 255. Nothing here waits for the device."""
    pinned = device.type == "cuda"  # torch reuses pinned memory, but never before its copy has finished.
    sides = np.array([frame.shape[1::-1] for frame, _ in views])
    width, height = np.maximum(sides.max(axis=0), 2).tolist()
    frames = torch.empty((len(views), height, width, 3), dtype=torch.uint8, pin_memory=pinned)
    for canvas, (frame, _) in zip(frames.numpy(), views, strict=True):
        rows, columns = frame.shape[:2]
        canvas[:rows, :columns], canvas[rows:], canvas[:, columns:] = frame, 0, 0
    geometry = torch.empty((len(views), 4, 2), pin_memory=pinned)
    geometry.numpy()[:] = [[*region.matrix(size).T, side - 1] for (_, region), side in zip(views, sides, strict=True)]
    frames, geometry = frames.to(device, non_blocking=True), geometry.to(device, non_blocking=True)

    along_x, along_y, corner, last = geometry[:, None, None].unbind(3)
    steps = torch.arange(size, device=device)
    places = steps[None, :, None] * along_x + steps[:, None, None] * along_y + corner
    if extend_edges:
        places = places.clamp(min=0).minimum(last)
    grid = torch.stack([places[..., 0] * (2 / (width - 1)), places[..., 1] * (2 / (height - 1))], -1) - 1
    crops = functional.grid_sample(frames.permute(0, 3, 1, 2).float(), grid, align_corners=True)
    return _brightened(crops.permute(0, 2, 3, 1).round())


def _brightened(crops: Tensor) -> Tensor:
    sample = crops[:, ::LIGHT_METER_STEP, ::LIGHT_METER_STEP].flatten(1).sort().values
    gain = (WELL_LIT / (sample[:, -sample.shape[1] // HIGHLIGHT_SHARE] + 1)).clamp(1, MAX_GAIN)
    return (crops * gain[:, None, None, None]).round().clamp(max=255)
