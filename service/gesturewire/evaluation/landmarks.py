"""Plays recorded landmarks, which have no picture, through a session and the head."""

from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.evaluation.labels import Clip
from gesturewire.evaluation.playback import Playback
from gesturewire.models.hands.features import WITHOUT_MOTION
from gesturewire.models.hands.model import HandsModel
from gesturewire.models.hands.motion import MAP_SIZE
from gesturewire.models.loading import load_model
from gesturewire.models.runtimes import Device, open_runtime
from gesturewire.recognition.session import Session
from gesturewire_client import Start

_NO_MOTION = np.zeros((3, MAP_SIZE, MAP_SIZE), np.float32)


def load_hands(name: str | Path) -> HandsModel:
    model = load_model(str(name), open_runtime(Device.CPU))
    assert isinstance(model, HandsModel)
    return model


def play_landmarks(
    model: HandsModel, clip: Clip, hand: Points, times_ms: Floats, aspect: float, options: Start | None = None
) -> Playback:
    """`hand` is (frames, 21), in frame heights, unmirrored, and NaN where no hand was seen."""
    session, playback = Session(model, options or Start()), Playback(clip)
    for points, time_ms in zip(hand, times_ms.tolist(), strict=True):
        if moment := session.clock.admit(time_ms):
            elapsed_ms = session.advance(moment)
            seen = None if np.isnan(points[0]) else points
            features = session.carry.features.update(seen, 0, _NO_MOTION, aspect, elapsed_ms) * WITHOUT_MOTION
            window = session.remember(model.embed(features[None], _NO_MOTION[None])[0])
            [probabilities] = model.classify(window[None])
            playback.events += session.detect(probabilities)
            playback.timeline.append((time_ms, probabilities))
    return playback
