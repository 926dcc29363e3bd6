"""Tunes the detector's threshold and smoothing by grid search, on held-out clips that were played as streams."""

from collections.abc import Sequence

import numpy as np

from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.scoring import score
from gesturewire.models.spec import DetectorSettings, ModelSpec

_THRESHOLDS = np.arange(0.2, 0.91, 0.05).round(2)
_AVERAGED_TICKS = np.array([1, 2, 3, 5])
_USUAL_THRESHOLD, _USUAL_TICKS = 0.5, 2
_NEIGHBOURHOOD = 0.1  # This is the sigma of the Gaussian with which neighbouring thresholds' scores are averaged.
_PRIOR_CLIPS = 3.0  # Moving the threshold by 1, or the smoothing by 10 ticks, must put this many more clips right.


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
