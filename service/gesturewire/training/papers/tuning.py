"""Tunes the detector's threshold and smoothing by grid search, on held-out clips that are streamed as in serving."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from gesturewire.datasets.clips import Clip
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.scoring import score
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.spec import Measurement, ModelSpec
from gesturewire.progress import with_bar
from gesturewire.training.papers.preparing import Sampling

_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_AVERAGED_TICKS = (1, 2, 3, 5, 8)
_MOST_CLIPS = 300


def tuned(
    spec: ModelSpec, network: WindowNetwork, prepared: Sequence[tuple[Clip, Path]], sampling: Sampling, data: str
) -> ModelSpec:
    """The spec with the detector settings that give the best Levenshtein accuracy, and with that accuracy recorded."""
    chosen = prepared[:: len(prepared) // _MOST_CLIPS + 1]
    playbacks = [_play(network, *item, sampling) for item in with_bar(chosen, "Tuning the detector", len(chosen))]
    trials = []
    for ticks in _AVERAGED_TICKS:
        for threshold in _THRESHOLDS:
            changes = {"threshold": threshold, "smoothing_ms": round(1000 * (ticks - 0.5) / spec.fps)}
            settings = spec.detector.model_copy(update=changes)
            report = score([playback.redetected(spec, settings) for playback in playbacks])
            # Ties go to more hits and fewer false events, and then to less smoothing. Counting the hits keeps a weak
            # model from simply being silenced.
            hits = sum(gesture.recall.right for gesture in report.gestures.values())
            trials.append(((report.levenshtein_accuracy or 0, 2 * hits - report.false_events, -ticks), settings))
    (accuracy, *_), settings = max(trials, key=lambda trial: trial[0])
    measured = Measurement(
        data=data, metric="Levenshtein accuracy, at the best detector settings", value=round(accuracy, 3)
    )
    return spec.model_copy(update={"detector": settings, "accuracy": [*spec.accuracy, measured]})


@torch.inference_mode()
def _play(network: WindowNetwork, clip: Clip, file: Path, sampling: Sampling) -> Playback:
    playback, caches, device = Playback(clip), [None], network.classes.weight.device
    for tick, row in enumerate(np.load(file, mmap_mode="r")[:: sampling.phases]):
        shown = torch.tensor(row[None], device=device)
        caches = network.update_cache(caches, shown.float() if shown.is_floating_point() else network.encode(shown))
        playback.timeline.append(
            (1000 * tick / sampling.fps, network.cached_logits(caches).softmax(1)[0].cpu().numpy())
        )
    return playback
