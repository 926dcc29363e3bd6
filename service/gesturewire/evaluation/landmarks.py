"""Plays recorded landmarks, which have no picture, through a session and the head."""

from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.backends import Device, open_backend
from gesturewire.datasets.clips import Clip
from gesturewire.engine.model_state import begin_move, finish_moves
from gesturewire.engine.stream import GestureStream
from gesturewire.evaluation.playback import Playback
from gesturewire.models.base import Model
from gesturewire.models.hands.features import WITHOUT_MOTION
from gesturewire.models.hands.model import HandsModel
from gesturewire.models.loading import load_model
from gesturewire.perception.motion import NO_MOTION
from gesturewire_client import Start


def load_hands(name: str | Path) -> Model:
    return load_model(str(name), open_backend(Device.CPU))


def play_landmarks(
    model: Model, clip: Clip, hand: Points, times_ms: Floats, aspect: float, options: Start | None = None
) -> Playback:
    """`hand` is (frames, 21), in frame heights, unmirrored, and NaN where no hand was seen."""
    [member] = model.members
    assert isinstance(member, HandsModel)
    session, playback = GestureStream(model, options or Start()), Playback(clip)
    for points, time_ms in zip(hand, times_ms.tolist(), strict=True):
        if moment := session.clock.admit(time_ms):
            move = begin_move(member, model.spec.fps, session.lanes.get(member.name), moment)
            seen = None if np.isnan(points[0]) else points
            features = move.carry.features.update(seen, 0, NO_MOTION, aspect, move.elapsed_ms) * WITHOUT_MOTION
            [lane] = finish_moves(member, [move], member.embed(features[None], NO_MOTION[None]))
            probabilities, events = session.commit({member.name: lane}, moment)
            playback.events += events
            playback.timeline.append((time_ms, probabilities))
    return playback
