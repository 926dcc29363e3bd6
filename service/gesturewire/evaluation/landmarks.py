"""Plays recorded landmarks, which have no picture, through the engine."""

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.datasets.clips import Clip
from gesturewire.engine.engine import Engine
from gesturewire.evaluation.playback import Playback
from gesturewire.perception.observation import Observation, TrackedHand
from gesturewire_client import Start


def play_landmarks(
    engine: Engine, clip: Clip, hand: Points, times_ms: Floats, aspect: float, options: Start | None = None
) -> Playback:
    """`hand` is (frames, 21), in frame heights, unmirrored, and NaN where no hand was seen."""
    stream, playback = engine.stream(options), Playback(clip)
    for points, time_ms in zip(hand, times_ms.tolist(), strict=True):
        hands = () if np.isnan(points[0]) else (TrackedHand(points, handedness=0),)
        playback.record(stream.push(Observation.of_whole_frame(aspect, hands=hands), time_ms))
    return playback
