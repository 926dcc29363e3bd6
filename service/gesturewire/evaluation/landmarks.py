"""Plays recorded landmarks, which have no picture, through a session and the head."""

from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.datasets.clips import Clip
from gesturewire.evaluation.playback import Playback
from gesturewire.models.base import Model
from gesturewire.models.hands.features import WITHOUT_MOTION
from gesturewire.models.hands.member import HandsMember
from gesturewire.models.hands.motion import NO_MOTION
from gesturewire.models.loading import load_model
from gesturewire.models.runtimes import Device, open_runtime
from gesturewire.recognition.lanes import begin_move, finish_moves
from gesturewire.recognition.session import Session
from gesturewire_client import Start


def load_hands(name: str | Path) -> Model:
    return load_model(str(name), open_runtime(Device.CPU))


def play_landmarks(
    model: Model, clip: Clip, hand: Points, times_ms: Floats, aspect: float, options: Start | None = None
) -> Playback:
    """`hand` is (frames, 21), in frame heights, unmirrored, and NaN where no hand was seen."""
    [member] = model.members
    assert isinstance(member, HandsMember)
    session, playback = Session(model, options or Start()), Playback(clip)
    for points, time_ms in zip(hand, times_ms.tolist(), strict=True):
        if moment := session.clock.admit(time_ms):
            move = begin_move(member, model.spec.fps, session.lanes.get(member.name), moment)
            seen = None if np.isnan(points[0]) else points
            features = move.carry.features.update(seen, 0, NO_MOTION, aspect, move.elapsed_ms) * WITHOUT_MOTION
            [lane] = finish_moves(member, [move], member.embed(features[None], NO_MOTION[None]))
            probabilities, events = session.settle({member.name: lane}, moment)
            playback.events += events
            playback.timeline.append((time_ms, probabilities))
    return playback
