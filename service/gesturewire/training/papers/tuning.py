"""Plays held-out clips as streams, with serving's ticks, and tunes the detector on them by grid search."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gesturewire.engine.clock import FrameClock
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.scoring import score
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.slots import Slots
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.training.papers.cached_clips import CachedClip
from gesturewire.training.papers.windows import Windows

_BATCH = 32
_THRESHOLDS = np.arange(0.2, 0.91, 0.05).round(2)
_AVERAGED_TICKS = np.array([1, 2, 3, 5])
_USUAL_THRESHOLD, _USUAL_TICKS = 0.5, 2
_NEIGHBOURHOOD = 0.1  # This is the sigma of the Gaussian with which neighbouring thresholds' scores are averaged.
_PRIOR_CLIPS = 3.0  # Moving the threshold by 1, or the smoothing by 10 ticks, must put this many more clips right.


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


def tuned_detector(spec: ModelSpec, playbacks: Sequence[Playback]) -> DetectorSettings:
    """The settings that get the most gestures right, with the fewest false events.

    On a handful of clips the single best setting is luck. So a threshold is judged together with its neighbours, and
    the settings move away from the usual ones only as far as the clips give reason to.
    """
    grid = [
        [
            spec.detector.model_copy(
                update={"threshold": threshold, "smoothing_ms": round(1000 * (ticks - 0.5) / spec.fps)}
            )
            for threshold in _THRESHOLDS.tolist()
        ]
        for ticks in _AVERAGED_TICKS.tolist()
    ]
    plays_of_a_clip = len(playbacks) / len({playback.clip.path for playback in playbacks})
    merits = np.array([[_merit(spec, settings, playbacks) for settings in row] for row in grid]) / plays_of_a_clip
    weights = np.exp(-0.5 * (np.subtract.outer(_THRESHOLDS, _THRESHOLDS) / _NEIGHBOURHOOD) ** 2)
    distances = np.add.outer(abs(_AVERAGED_TICKS - _USUAL_TICKS) / 10, abs(_THRESHOLDS - _USUAL_THRESHOLD))
    judged = merits @ (weights / weights.sum(0)) - _PRIOR_CLIPS * distances
    row, column = divmod(int(judged.argmax()), len(_THRESHOLDS))
    return grid[row][column]


def _merit(spec: ModelSpec, settings: DetectorSettings, playbacks: Sequence[Playback]) -> float:
    """The hits less half the false events, which cost less so that a weak model is not simply silenced."""
    report = score([playback.redetected(spec, settings) for playback in playbacks])
    return sum(gesture.recall.right for gesture in report.gestures.values()) - report.false_events / 2
