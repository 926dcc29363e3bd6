"""Plays cached clips to a network as streams, with the ticks that serving would give their frames."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gesturewire.engine.clock import FrameClock
from gesturewire.evaluation.playback import Playback
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.slots import Slots
from gesturewire.training.papers.cached_clips import CachedClip
from gesturewire.training.papers.windows import Windows

_BATCH = 32


@torch.inference_mode()
def play_cached(network: WindowNetwork, clip: CachedClip, windows: Windows, paces: Sequence[float]) -> list[Playback]:
    """The clip's timeline at each pace, which multiplies its speed. A playback has no events until it is redetected."""
    device, rows = network.classes.weight.device, np.load(clip.file, mmap_mode="r")
    batches = (torch.tensor(rows[start : start + _BATCH], device=device) for start in range(0, len(rows), _BATCH))
    features = torch.cat([batch.float() if batch.is_floating_point() else network.encode(batch) for batch in batches])
    row_ms, playbacks = 1000 / windows.spec.fps / windows.phases, []
    for pace in paces:
        clock, shown, places = FrameClock(windows.spec.fps), list[int](), []
        for row in range(clip.last + 1):
            if admitted := clock.admit(row * row_ms / pace):
                shown += [row] * (admitted.tick + 1 - len(shown))
                places.append(admitted.tick)
        probabilities = _logits(network, features, shown, windows.spec.stride)[places].softmax(1)
        # The times stay the clip's own, so that its labels still apply.
        times_ms = [shown[tick] * row_ms for tick in places]
        playbacks.append(Playback(clip.clip, timeline=list(zip(times_ms, probabilities.cpu().numpy(), strict=True))))
    return playbacks


def _logits(network: WindowNetwork, features: Tensor, shown: list[int], stride: int) -> Tensor:
    """The logits at each tick, given the row that it shows."""
    slots = Slots(features.device, stride, ticks_at_once=_BATCH)
    slot, logits = slots.take(), []
    for start in range(0, len(shown), _BATCH):
        rows = shown[start : start + _BATCH]
        recall = slots.recall_at([slot] * len(rows), range(start, start + len(rows)))
        logits.append(network.cached_logits(features[rows], recall))
    return torch.cat(logits)
